package shop;

import org.springframework.batch.core.ExitStatus;
import org.springframework.batch.core.StepExecution;
import org.springframework.batch.core.StepExecutionListener;

/**
 * A listener by its interface. A step that completes with nothing read gets the exit code `EMPTY`,
 * if it is told to.
 */
public class StepAudit implements StepExecutionListener {
  private String label;
  private boolean flagEmpty;

  public void setLabel(String label) {
    this.label = label;
  }

  public void setFlagEmpty(boolean flagEmpty) {
    this.flagEmpty = flagEmpty;
  }

  @Override
  public void beforeStep(StepExecution step) {
    Journal.add(label + " before " + step.getStepName());
  }

  @Override
  public ExitStatus afterStep(StepExecution step) {
    Journal.add(
        label
            + " after "
            + step.getStepName()
            + " "
            + step.getStatus()
            + " "
            + step.getWriteCount());
    var isEmpty = !step.getStatus().isUnsuccessful() && step.getReadCount() == 0;
    return flagEmpty && isEmpty ? new ExitStatus("EMPTY") : null;
  }
}
