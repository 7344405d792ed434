package chunkwise.compat;

import java.util.Comparator;
import java.util.List;
import org.springframework.batch.core.JobExecution;
import org.springframework.batch.core.StepExecution;

/** What one launch left in the database. {@code xtask/src/compat/trace.rs} reads it. */
record Launch(String refusal, List<Execution> executions, List<String> items) {
  record Execution(String job, String status, String exitCode, List<Step> steps) {
    static Execution of(JobExecution stored) {
      return new Execution(
          stored.getJobInstance().getJobName(),
          stored.getStatus().name(),
          stored.getExitStatus().getExitCode(),
          stored.getStepExecutions().stream()
              .sorted(Comparator.comparing(StepExecution::getId))
              .map(Step::of)
              .toList());
    }
  }

  record Step(String name, String status, String exitCode, Counts counts) {
    static Step of(StepExecution stored) {
      return new Step(
          stored.getStepName(),
          stored.getStatus().name(),
          stored.getExitStatus().getExitCode(),
          new Counts(
              stored.getReadCount(),
              stored.getWriteCount(),
              stored.getFilterCount(),
              stored.getReadSkipCount(),
              stored.getProcessSkipCount(),
              stored.getWriteSkipCount(),
              stored.getCommitCount(),
              stored.getRollbackCount()));
    }
  }

  record Counts(
      long read,
      long written,
      long filtered,
      long readSkips,
      long processSkips,
      long writeSkips,
      long commits,
      long rollbacks) {}
}
