package chunkwise.compat;

import java.util.Iterator;
import org.springframework.batch.core.JobExecution;
import org.springframework.batch.core.StepExecution;
import org.springframework.batch.core.job.flow.FlowExecutionStatus;
import org.springframework.batch.core.job.flow.JobExecutionDecider;

/** Gives its answers in turn, and then the exit code of the last step. */
record ScriptedDecider(Iterator<String> answers) implements JobExecutionDecider {
  @Override
  public FlowExecutionStatus decide(JobExecution job, StepExecution last) {
    if (answers.hasNext()) {
      return new FlowExecutionStatus(answers.next());
    }
    return new FlowExecutionStatus(last == null ? "NO STEP" : last.getExitStatus().getExitCode());
  }
}
