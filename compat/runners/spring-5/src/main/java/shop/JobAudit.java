package shop;

import org.springframework.batch.core.JobExecution;

/** A listener by the methods that the XML names. */
public class JobAudit {
  private String label;

  public void setLabel(String label) {
    this.label = label;
  }

  public void begin(JobExecution job) {
    Journal.add(label + " before the job");
  }

  public void finish(JobExecution job) {
    Journal.add(label + " after the job " + job.getStatus());
  }
}
