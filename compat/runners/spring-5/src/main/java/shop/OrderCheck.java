package shop;

import org.springframework.batch.item.ItemProcessor;
import org.springframework.batch.item.validator.ValidationException;

/** Refuses a negative quantity, and filters one below the minimum. */
public class OrderCheck implements ItemProcessor<Order, Order> {
  private int minimumQuantity;

  public void setMinimumQuantity(int minimumQuantity) {
    this.minimumQuantity = minimumQuantity;
  }

  @Override
  public Order process(Order order) {
    if (order.getQuantity() < 0) {
      throw new ValidationException("the quantity is negative");
    }
    return order.getQuantity() < minimumQuantity ? null : order;
  }
}
