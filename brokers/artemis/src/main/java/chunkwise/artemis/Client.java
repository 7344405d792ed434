package chunkwise.artemis;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.TextMessage;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.HexFormat;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.activemq.artemis.api.jms.management.JMSManagementHelper;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.message.JmsMessage;
import org.apache.qpid.jms.policy.JmsDefaultMessageIDPolicy;

/**
 * A JMS client that answers each line of its input with a line, until that ends.
 *
 * <p>Tabs separate a line's fields. A message is one field: its kind, its id, its body and then
 * each property's name, type and value, with commas between them and all texts in hexadecimal.
 */
public final class Client {
  private static final HexFormat HEX = HexFormat.of();

  private Client() {}

  public static void main(String[] port) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var output = new PrintStream(System.out, true, UTF_8);
    try (var factory = new ActiveMQConnectionFactory("tcp://127.0.0.1:" + port[0])) {
      for (var line = input.readLine(); line != null; line = input.readLine()) {
        try (var jms = factory.createContext("admin", "s3cr@t", JMSContext.SESSION_TRANSACTED)) {
          output.println(String.join("\t", answer(jms, port[0], line.split("\t"))));
        }
      }
    }
  }

  private static List<String> answer(JMSContext jms, String port, String[] request)
      throws Exception {
    var queue = request[1];
    var answer = new ArrayList<String>();
    switch (request[0]) {
      case "create" -> manage(jms, "broker", "createQueue", queue, queue, true, "ANYCAST");
      case "manage" -> {
        Object[] arguments = Arrays.copyOfRange(request, 3, request.length);
        answer.add(String.valueOf(manage(jms, request[1], request[2], arguments)));
      }
      case "send" -> {
        for (var field : Arrays.copyOfRange(request, 2, request.length)) {
          jms.createProducer().send(jms.createQueue(queue), parse(jms, field.split(",", -1)));
        }
      }
      case "send-over-amqp" ->
          sendOverAmqp(port, queue, Arrays.copyOfRange(request, 2, request.length));
      case "take" -> {
        // Counted first, since a message on its way to a consumer may count twice or not at all.
        var count = (Number) manage(jms, "queue." + queue, "countMessages");
        var consumer = jms.createConsumer(jms.createQueue(queue));
        for (var left = count.longValue(); left > 0; left--) {
          answer.add(print(consumer.receive(30_000)));
        }
      }
      default -> throw new IllegalArgumentException(request[0]);
    }
    jms.commit();
    return answer;
  }

  /** With Qpid JMS, which lets a sender choose its ids. */
  private static void sendOverAmqp(String port, String queue, String[] fields) throws JMSException {
    var id = new AtomicReference<String>();
    var policy = new JmsDefaultMessageIDPolicy();
    policy.setMessageIDBuilder((producer, sequence) -> id.get());
    var factory = new JmsConnectionFactory("amqp://127.0.0.1:" + port);
    factory.setMessageIDPolicy(policy);
    try (var jms = factory.createContext("admin", "s3cr@t", JMSContext.SESSION_TRANSACTED)) {
      for (var field : fields) {
        var parts = field.split(",", -1);
        id.set(text(parts[1]));
        var producer = jms.createProducer().setDisableMessageID(parts[1].isEmpty());
        producer.send(jms.createQueue(queue), parse(jms, parts));
      }
      jms.commit();
    }
  }

  private static Object manage(
      JMSContext transacted, String resource, String operation, Object... arguments)
      throws Exception {
    try (var jms = transacted.createContext(JMSContext.AUTO_ACKNOWLEDGE)) {
      var request = jms.createMessage();
      var replies = jms.createTemporaryQueue();
      request.setJMSReplyTo(replies);
      JMSManagementHelper.putOperationInvocation(request, resource, operation, arguments);
      jms.createProducer().send(jms.createQueue("activemq.management"), request);
      var reply = jms.createConsumer(replies).receive(30_000);
      var result = JMSManagementHelper.getResult(reply);
      if (!JMSManagementHelper.hasOperationSucceeded(reply)) {
        throw new IllegalStateException(operation + ": " + result);
      }
      return result;
    }
  }

  private static Message parse(JMSContext jms, String[] parts) throws JMSException {
    var message =
        switch (parts[0]) {
          case "Text" -> jms.createTextMessage(text(parts[2]));
          case "Bytes" -> jms.createBytesMessage();
          case "Map" -> jms.createMapMessage();
          default -> jms.createObjectMessage(text(parts[2]));
        };
    if (message instanceof MapMessage map) {
      for (var entry : text(parts[2]).split(",")) {
        var part = entry.split(":", 3);
        map.setObject(part[0], part[1].equals("Integer") ? Integer.valueOf(part[2]) : part[2]);
      }
    }
    if (message instanceof BytesMessage bytes) {
      bytes.writeBytes(HEX.parseHex(parts[2]));
    }
    for (var at = 3; at < parts.length; at += 3) {
      var value = text(parts[at + 2]);
      if (parts[at + 1].equals("List")) {
        // Behind the back of JMS, which has no such property. Other clients do send them.
        ((JmsMessage) message).getFacade().setProperty(text(parts[at]), List.of(value));
        continue;
      }
      message.setObjectProperty(
          text(parts[at]),
          switch (parts[at + 1]) {
            case "Long" -> Long.valueOf(value);
            case "Integer" -> Integer.valueOf(value);
            case "Double" -> Double.valueOf(value);
            case "Boolean" -> Boolean.valueOf(value);
            default -> value;
          });
    }
    return message;
  }

  private static String print(Message message) throws JMSException {
    var parts = new ArrayList<String>();
    parts.add(
        message instanceof TextMessage ? "Text" : message instanceof MapMessage ? "Map" : "Bytes");
    parts.add(hex(String.valueOf(message.getJMSMessageID())));
    if (message instanceof TextMessage text) {
      parts.add(hex(text.getText()));
    } else if (message instanceof MapMessage map) {
      var entries = new TreeSet<String>();
      for (Enumeration<?> names = map.getMapNames(); names.hasMoreElements(); ) {
        var name = (String) names.nextElement();
        var value = map.getObject(name);
        var type = value == null ? "" : value.getClass().getSimpleName();
        entries.add(name + ":" + type + ":" + value);
      }
      parts.add(hex(String.join(",", entries)));
    } else {
      var body = message.getBody(byte[].class);
      parts.add(body == null ? "" : HEX.formatHex(body));
    }
    for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements(); ) {
      var name = (String) names.nextElement();
      var value = message.getObjectProperty(name);
      if (value != null) {
        parts.addAll(List.of(hex(name), value.getClass().getSimpleName(), hex(value.toString())));
      }
    }
    return String.join(",", parts);
  }

  private static String text(String hex) {
    return new String(HEX.parseHex(hex), UTF_8);
  }

  private static String hex(String text) {
    return HEX.formatHex(text.getBytes(UTF_8));
  }
}
