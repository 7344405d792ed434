package chunkwise.compat;

import java.util.List;
import org.springframework.batch.core.ExitStatus;
import org.springframework.batch.core.StepExecution;
import org.springframework.batch.core.StepExecutionListener;

/** Counts a step's starts, and gives each the exit code that the scenario has for it. */
final class StepStarts implements StepExecutionListener {
  private final List<String> exitCodes;
  private int current = -1;

  StepStarts(List<String> exitCodes) {
    this.exitCodes = exitCodes;
  }

  /** The number of the running start, from 0. */
  int current() {
    return current;
  }

  /** What {@code script} has for the running start, or null. */
  <T> T pick(List<T> script) {
    return current < script.size() ? script.get(current) : null;
  }

  @Override
  public void beforeStep(StepExecution step) {
    current++;
  }

  @Override
  public ExitStatus afterStep(StepExecution step) {
    String code = pick(exitCodes);
    return code == null ? null : new ExitStatus(code);
  }
}
