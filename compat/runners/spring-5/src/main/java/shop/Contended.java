package shop;

import org.springframework.batch.item.ItemProcessor;
import org.springframework.dao.CannotAcquireLockException;

/** Fails for one order so many times, as if it lost a lock. */
public class Contended implements ItemProcessor<Order, Order> {
  private int order;
  private int failures;

  public void setOrder(int order) {
    this.order = order;
  }

  public void setFailures(int failures) {
    this.failures = failures;
  }

  @Override
  public Order process(Order item) {
    if (item.getId() == order && failures > 0) {
      failures--;
      Journal.add("order " + order + " is locked");
      throw new CannotAcquireLockException("the order is locked");
    }
    return item;
  }
}
