package chunkwise.runner;

import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.TreeMap;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** All that Spring's explorer finds in a repository, a line for each job and step execution. */
final class History {
  private History() {}

  /**
   * The fields are the name, status, exit code, items written, start, end, parameters and context.
   */
  static String of(String url) throws Exception {
    var database = new SingleConnectionDataSource(url, true);
    try {
      var explorer = Explorer.of(database);
      var lines = new StringBuilder();
      for (var job : explorer.getJobNames()) {
        for (var instance : explorer.getJobInstances(job, 0, Integer.MAX_VALUE)) {
          var executions = new ArrayList<>(explorer.getJobExecutions(instance));
          executions.sort(Comparator.comparing(execution -> execution.getId()));
          for (var execution : executions) {
            lines.append(
                line(
                    job,
                    execution.getStatus(),
                    execution.getExitStatus().getExitCode(),
                    "",
                    seconds(execution.getStartTime()),
                    seconds(execution.getEndTime()),
                    execution.getJobParameters(),
                    new TreeMap<>(execution.getExecutionContext().toMap())));
            var steps = new ArrayList<>(execution.getStepExecutions());
            steps.sort(Comparator.comparing(step -> step.getId()));
            for (var step : steps) {
              lines.append(
                  line(
                      job + "/" + step.getStepName(),
                      step.getStatus(),
                      step.getExitStatus().getExitCode(),
                      step.getWriteCount(),
                      seconds(step.getStartTime()),
                      seconds(step.getEndTime()),
                      "",
                      new TreeMap<>(step.getExecutionContext().toMap())));
            }
          }
        }
      }
      return lines.toString();
    } finally {
      database.destroy();
    }
  }

  private static Object seconds(LocalDateTime time) {
    return time == null ? "" : time.atZone(ZoneId.systemDefault()).toEpochSecond();
  }

  private static String line(Object... fields) {
    var texts = new ArrayList<String>();
    for (var field : fields) {
      texts.add(field.toString().replaceAll("\\s", " "));
    }
    return String.join("\t", texts) + "\n";
  }
}
