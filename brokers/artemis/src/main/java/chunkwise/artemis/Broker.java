package chunkwise.artemis;

import java.util.Set;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.security.CheckType;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.spi.core.security.ActiveMQSecurityManager;

/** A persistent broker in the working directory, on three ports: plain, TLS and impatient. */
public final class Broker {
  private Broker() {}

  public static void main(String[] ports) throws Exception {
    var listen = "tcp://127.0.0.1:%s?protocols=AMQP,CORE;";
    var configuration =
        new ConfigurationImpl()
            .setJMXManagementEnabled(false)
            .setJournalType(JournalType.NIO)
            .setJournalFileSize(2 << 20)
            .setMaxDiskUsage(-1)
            .addAcceptorConfiguration("plain", listen.formatted(ports[0]))
            .addAcceptorConfiguration(
                "tls",
                listen.formatted(ports[1])
                    + "sslEnabled=true;keyStorePath=server.p12;keyStorePassword=secret")
            .addAcceptorConfiguration(
                "impatient", listen.formatted(ports[2]) + "amqpIdleTimeout=6000")
            .addQueueConfiguration(QueueConfiguration.of("DLQ").setRoutingType(RoutingType.ANYCAST))
            .addAddressSetting(
                "#", new AddressSettings().setDeadLetterAddress(SimpleString.of("DLQ")))
            .addAddressSetting(
                "dropping.#", new AddressSettings().setDeadLetterAddress(SimpleString.of("")))
            .addAddressSetting("endless.#", new AddressSettings().setMaxDeliveryAttempts(-1))
            .addAddressSetting("once.#", new AddressSettings().setMaxDeliveryAttempts(1))
            .addAddressSetting("expiring.#", new AddressSettings().setExpiryDelay(1L))
            .addAddressSetting("capped.#", new AddressSettings().setMaxExpiryDelay(3_600_000L))
            .addAddressSetting("paging.#", small(AddressFullMessagePolicy.PAGE))
            .addAddressSetting("failing.#", small(AddressFullMessagePolicy.FAIL))
            .addAddressSetting("leaking.#", small(AddressFullMessagePolicy.DROP));
    new EmbeddedActiveMQ().setConfiguration(configuration).setSecurityManager(new Users()).start();
    System.out.println("ready");
    Thread.currentThread().join();
  }

  private static AddressSettings small(AddressFullMessagePolicy policy) {
    return new AddressSettings()
        .setMaxSizeMessages(3)
        .setPageSizeBytes(100_000)
        .setAddressFullMessagePolicy(policy);
  }

  /** `admin` may do anything, and `clerk` anything but manage. */
  private static final class Users implements ActiveMQSecurityManager {
    @Override
    public boolean validateUser(String user, String password) {
      return ("admin".equals(user) || "clerk".equals(user)) && "s3cr@t".equals(password);
    }

    @Override
    public boolean validateUserAndRole(
        String user, String password, Set<Role> roles, CheckType right) {
      return validateUser(user, password) && (user.equals("admin") || right != CheckType.MANAGE);
    }
  }
}
