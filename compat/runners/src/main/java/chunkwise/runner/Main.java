package chunkwise.runner;

import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.batch.core.launch.support.CommandLineJobRunner;
import org.springframework.core.io.ClassPathResource;

/**
 * Answers requests, so that one JVM serves many launches. Each is a line of fields between tabs,
 * and its answer ends with a NUL.
 */
public final class Main {
  private Main() {}

  public static void main(String[] unused) throws Exception {
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var answers = new PrintStream(System.out, false, StandardCharsets.UTF_8);
    // CommandLineJobRunner takes further arguments from standard input, and libraries print.
    System.setIn(InputStream.nullInputStream());
    System.setOut(System.err);
    for (String line; (line = requests.readLine()) != null; ) {
      answers.print(answer(List.of(line.split("\t"))) + '\0');
      answers.flush();
    }
    System.exit(0);
  }

  private static String answer(List<String> request) throws Exception {
    var arguments = request.subList(1, request.size());
    return switch (request.get(0)) {
      case "schema" ->
          new ClassPathResource("org/springframework/batch/core/schema-postgresql.sql")
              .getContentAsString(StandardCharsets.UTF_8);
      case "launch" -> launch(arguments);
      case "history" -> History.of(arguments.get(0));
      default -> throw new IllegalArgumentException(request.get(0));
    };
  }

  /** The exit status, and the reason if it was refused. `-Dname=value` sets a system property. */
  @SuppressWarnings("removal")
  private static String launch(List<String> arguments) throws Exception {
    for (var argument : arguments) {
      if (argument.startsWith("-D")) {
        var property = argument.substring(2).split("=", 2);
        System.setProperty(property[0], property[1]);
      }
    }
    var status = new AtomicInteger(-1);
    CommandLineJobRunner.presetSystemExiter(status::set);
    var earlier = CommandLineJobRunner.getErrorMessage();
    CommandLineJobRunner.main(
        arguments.stream().filter(argument -> !argument.startsWith("-D")).toArray(String[]::new));
    var message = CommandLineJobRunner.getErrorMessage();
    // The message is never cleared. A new one is another object, even if it says the same.
    return status + "\t" + (message == earlier ? "" : message);
  }
}
