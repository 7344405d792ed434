package chunkwise.compat;

import java.util.HashMap;
import java.util.Map;
import org.springframework.batch.item.Chunk;
import org.springframework.batch.item.ExecutionContext;
import org.springframework.batch.item.ItemProcessor;
import org.springframework.batch.item.ItemStreamReader;
import org.springframework.batch.item.ItemWriter;

/** The reader, processor and writer of one chunk step, which fail where the scenario says. */
final class ScriptedItems {
  /** Equal only to itself, so that Spring's retry cache carries nothing into the next launch. */
  static final class Item {
    private final int number;

    Item(int number) {
      this.number = number;
    }
  }

  private final Scenario.Chunks script;
  private final StepStarts starts;
  private final Map<Scenario.Fault, Integer> strikes = new HashMap<>();
  private int position;

  ScriptedItems(Scenario.Chunks script, StepStarts starts) {
    this.script = script;
    this.starts = starts;
  }

  ItemStreamReader<Item> reader() {
    return new ItemStreamReader<>() {
      @Override
      public void open(ExecutionContext context) {
        position = context.getInt("position", 0);
        strikes.clear();
      }

      @Override
      public Item read() {
        if (position == script.items()) {
          return null;
        }
        position++;
        strike("read", position);
        return new Item(position);
      }

      @Override
      public void update(ExecutionContext context) {
        context.putInt("position", position);
      }
    };
  }

  ItemProcessor<Item, Item> processor() {
    return item -> {
      strike("process", item.number);
      return script.filtered().contains(item.number) ? null : item;
    };
  }

  ItemWriter<Item> writer(String step, Database database) {
    return (Chunk<? extends Item> items) -> {
      for (Item item : items) {
        database.write(step, item.number);
        strike("write", item.number);
      }
    };
  }

  private void strike(String phase, int item) {
    for (Scenario.Fault fault : script.faults()) {
      if (fault.item() == item
          && fault.phase().equals(phase)
          && starts.current() < fault.starts()
          && (fault.times() == null || strikes.merge(fault, 1, Integer::sum) <= fault.times())) {
        throw Failure.of(fault.errorClass());
      }
    }
  }
}
