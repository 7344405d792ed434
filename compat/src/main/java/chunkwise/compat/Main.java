package chunkwise.compat;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.logging.LogManager;

/** Reads scenarios as JSON from standard input, and prints a line with the launches of each. */
public final class Main {
  private static final int PATIENCE_SECONDS = 60;

  private Main() {}

  public static void main(String[] arguments) throws Exception {
    // Spring would log a stack trace for each failure that a scenario asks for.
    LogManager.getLogManager().reset();
    var json = new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);
    var runner = new Runner(new Database());
    try (MappingIterator<Scenario> input = json.readerFor(Scenario.class).readValues(System.in)) {
      while (input.hasNextValue()) {
        Scenario scenario = input.nextValue();
        var launches = new FutureTask<>(() -> runner.run(scenario));
        // A flow that never ends must not keep the JVM alive.
        var thread = new Thread(launches);
        thread.setDaemon(true);
        thread.start();
        System.out.println(
            json.writeValueAsString(launches.get(PATIENCE_SECONDS, TimeUnit.SECONDS)));
      }
    }
  }
}
