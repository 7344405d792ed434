package shop;

import org.springframework.batch.core.JobExecution;
import org.springframework.batch.core.StepExecution;
import org.springframework.batch.core.job.flow.FlowExecutionStatus;
import org.springframework.batch.core.job.flow.JobExecutionDecider;

/** Answers with the value of a job parameter. */
public class ParameterDecider implements JobExecutionDecider {
  private String parameter;

  public void setParameter(String parameter) {
    this.parameter = parameter;
  }

  @Override
  public FlowExecutionStatus decide(JobExecution job, StepExecution last) {
    return new FlowExecutionStatus(job.getJobParameters().getString(parameter));
  }
}
