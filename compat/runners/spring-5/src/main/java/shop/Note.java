package shop;

import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.batch.core.StepContribution;
import org.springframework.batch.core.scope.context.ChunkContext;
import org.springframework.batch.core.step.tasklet.Tasklet;
import org.springframework.batch.repeat.RepeatStatus;

/**
 * Puts its text in the journal, and in the step's context as `note`. It fails if a file that it
 * needs is missing.
 */
public class Note implements Tasklet {
  private String text;
  private String needs;

  public void setText(String text) {
    this.text = text;
  }

  public void setNeeds(String needs) {
    this.needs = needs;
  }

  @Override
  public RepeatStatus execute(StepContribution step, ChunkContext chunk) {
    if (needs != null && !Files.exists(Path.of(needs))) {
      throw new IllegalStateException(needs + " is missing");
    }
    Journal.add(text);
    step.getStepExecution().getExecutionContext().putString("note", text);
    return RepeatStatus.FINISHED;
  }
}
