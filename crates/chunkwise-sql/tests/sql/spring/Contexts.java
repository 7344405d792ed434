import java.io.*;
import java.math.*;
import java.time.*;
import java.util.*;

/** With no argument, prints a context as Spring Batch serializes it. With some, prints what they hold. */
public class Contexts {
    record Own(String name, Thread.State state, int[] numbers) implements Serializable {
        public String toString() { return name; }
    }

    public static void main(String[] stored) throws Exception {
        if (stored.length == 0) write();
        for (String text : stored) {
            var in = new ObjectInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(text)));
            new TreeMap<>((Map<?, ?>) in.readObject()).forEach((key, value) -> {
                String shown = value instanceof byte[] bytes ? Arrays.toString(bytes)
                    : value instanceof Date date ? date.toInstant().toString()
                    : value instanceof String string ? string.chars().boxed().toList().toString()
                    : value.toString();
                System.out.println(key + " " + value.getClass().getSimpleName() + " " + shown);
            });
        }
    }

    static void write() throws Exception {
        var at = Instant.parse("2024-01-31T10:00:00.500Z");
        var after = new LinkedHashMap<String, Object>();
        after.put("id", 7L);
        after.put("at", java.sql.Timestamp.from(at));
        after.put("names", new ArrayList<>(List.of("a", 1)));
        var cycle = new ArrayList<Object>();
        cycle.add(cycle);

        var context = new HashMap<String, Object>();
        context.put("int", 4);
        context.put("long", 72L);
        context.put("decimal", new BigDecimal("-12.50"));
        context.put("day", LocalDate.of(2024, 1, 31));
        context.put("moment", LocalDateTime.of(2024, 1, 31, 10, 0));
        context.put("date", Date.from(at));
        context.put("instant", at);
        context.put("after", after);
        context.put("other", new Own("mine", Thread.State.NEW, new int[] {1}));
        context.put("x.cycle", cycle);
        context.put("x.more", List.of("\0\u00e9\ud83d\ude00", 0.1f, true, new UUID(1, -1), Map.of("k", new TreeSet<>(Set.of('c')))));
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(context); }
        System.out.println(Base64.getEncoder().encodeToString(bytes.toByteArray()));
    }
}
