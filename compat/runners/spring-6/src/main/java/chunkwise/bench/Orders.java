package chunkwise.bench;

import com.zaxxer.hikari.HikariDataSource;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.Locale;
import org.springframework.batch.core.BatchStatus;
import org.springframework.batch.core.configuration.support.MapJobRegistry;
import org.springframework.batch.core.job.builder.JobBuilder;
import org.springframework.batch.core.job.parameters.JobParametersBuilder;
import org.springframework.batch.core.launch.support.TaskExecutorJobOperator;
import org.springframework.batch.core.repository.support.JdbcJobRepositoryFactoryBean;
import org.springframework.batch.core.step.builder.StepBuilder;
import org.springframework.batch.infrastructure.item.database.builder.JdbcBatchItemWriterBuilder;
import org.springframework.batch.infrastructure.item.file.builder.FlatFileItemReaderBuilder;
import org.springframework.batch.infrastructure.item.file.transform.FieldSet;
import org.springframework.core.io.FileSystemResource;
import org.springframework.jdbc.support.JdbcTransactionManager;

/**
 * The benchmark's job, tuned: no reflection for a row, batches rewritten to inserts of many rows,
 * and no application context to start. Its arguments are a JDBC URL, the input and the chunk size.
 */
public final class Orders {
  private Orders() {}

  private record Order(
      long id,
      long customer,
      String name,
      String email,
      BigDecimal price,
      int quantity,
      LocalDate day,
      String status,
      BigDecimal total) {}

  public static void main(String[] arguments) throws Exception {
    BatchStatus status;
    try (var database = new HikariDataSource()) {
      database.setJdbcUrl(arguments[0]);
      database.setMaximumPoolSize(2);
      database.addDataSourceProperty("reWriteBatchedInserts", "true");
      status = load(database, arguments[1], Integer.parseInt(arguments[2]));
    }
    System.exit(status == BatchStatus.COMPLETED ? 0 : 1);
  }

  private static BatchStatus load(HikariDataSource database, String input, int chunk)
      throws Exception {
    var transactions = new JdbcTransactionManager(database);
    var factory = new JdbcJobRepositoryFactoryBean();
    factory.setDataSource(database);
    factory.setTransactionManager(transactions);
    factory.afterPropertiesSet();
    var repository = factory.getObject();

    var reader =
        new FlatFileItemReaderBuilder<Order>()
            .name("orders")
            .resource(new FileSystemResource(input))
            .linesToSkip(1)
            .delimited()
            .names("id,customer_id,name,email,price,quantity,ordered_on,status".split(","))
            .fieldSetMapper(Orders::read)
            .build();
    var writer =
        new JdbcBatchItemWriterBuilder<Order>()
            .dataSource(database)
            .sql("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
            .itemPreparedStatementSetter(Orders::bind)
            .assertUpdates(false)
            .build();
    writer.afterPropertiesSet();
    var step =
        new StepBuilder("load", repository)
            .<Order, Order>chunk(chunk)
            .transactionManager(transactions)
            .reader(reader)
            .processor(Orders::priced)
            .writer(writer)
            .build();

    var operator = new TaskExecutorJobOperator();
    operator.setJobRepository(repository);
    operator.setJobRegistry(new MapJobRegistry());
    operator.afterPropertiesSet();
    var job = new JobBuilder("bench-orders", repository).start(step).build();
    var parameters = new JobParametersBuilder().addString("input", input).toJobParameters();
    return operator.start(job, parameters).getStatus();
  }

  private static Order read(FieldSet fields) {
    return new Order(
        Long.parseLong(fields.readRawString(0)),
        Long.parseLong(fields.readRawString(1)),
        fields.readRawString(2),
        fields.readRawString(3),
        new BigDecimal(fields.readRawString(4)),
        Integer.parseInt(fields.readRawString(5)),
        LocalDate.parse(fields.readRawString(6)),
        fields.readRawString(7),
        null);
  }

  private static Order priced(Order order) {
    if (order.status.equals("CANCELLED")) {
      return null;
    }
    return new Order(
        order.id,
        order.customer,
        order.name,
        order.email.toLowerCase(Locale.ROOT),
        order.price,
        order.quantity,
        order.day,
        order.status,
        order.price.multiply(BigDecimal.valueOf(order.quantity)));
  }

  private static void bind(Order order, PreparedStatement insert) throws SQLException {
    insert.setLong(1, order.id);
    insert.setLong(2, order.customer);
    insert.setString(3, order.name);
    insert.setString(4, order.email);
    insert.setBigDecimal(5, order.price);
    insert.setInt(6, order.quantity);
    insert.setObject(7, order.day);
    insert.setString(8, order.status);
    insert.setBigDecimal(9, order.total);
  }
}
