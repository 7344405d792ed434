package shop;

import java.util.Map;
import java.util.TreeMap;
import org.springframework.batch.core.partition.support.Partitioner;
import org.springframework.batch.item.ExecutionContext;

/** Cuts the ids from 1 to `last` into ranges of one `width`. */
public class IdRanges implements Partitioner {
  private int last;
  private int width;

  public void setLast(int last) {
    this.last = last;
  }

  public void setWidth(int width) {
    this.width = width;
  }

  @Override
  public Map<String, ExecutionContext> partition(int gridSize) {
    var partitions = new TreeMap<String, ExecutionContext>();
    for (int low = 1; low <= last; low += width) {
      var context = new ExecutionContext();
      context.putInt("low", low);
      context.putInt("high", low + width - 1);
      partitions.put("from" + low, context);
    }
    return partitions;
  }
}
