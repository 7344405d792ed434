package chunkwise.compat;

import org.springframework.batch.core.StepContribution;
import org.springframework.batch.core.scope.context.ChunkContext;
import org.springframework.batch.core.step.tasklet.Tasklet;
import org.springframework.batch.item.ExecutionContext;
import org.springframework.batch.repeat.RepeatStatus;

/** Writes the number of each call, which it keeps in the step's context. */
record ScriptedTasklet(String step, Scenario.Tasklet script, StepStarts starts, Database database)
    implements Tasklet {
  @Override
  public RepeatStatus execute(StepContribution contribution, ChunkContext chunk) {
    ExecutionContext context = contribution.getStepExecution().getExecutionContext();
    int call = context.getInt("calls", 0) + 1;
    database.write(step, call);
    Integer failing = starts.pick(script.failingCalls());
    if (failing != null && call >= failing) {
      throw Failure.of("io");
    }
    context.putInt("calls", call);
    return RepeatStatus.continueIf(call < script.calls());
  }
}
