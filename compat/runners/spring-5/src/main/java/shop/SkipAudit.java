package shop;

import org.springframework.batch.core.annotation.OnSkipInProcess;
import org.springframework.batch.core.annotation.OnSkipInRead;
import org.springframework.batch.core.annotation.OnSkipInWrite;

/** A listener by its annotations. */
public class SkipAudit {
  @OnSkipInRead
  public void unread(Throwable cause) {
    Journal.add("skipped in read");
  }

  @OnSkipInProcess
  public void unprocessed(Order order, Throwable cause) {
    Journal.add("skipped in process");
  }

  @OnSkipInWrite
  public void unwritten(Order order, Throwable cause) {
    Journal.add("skipped in write");
  }
}
