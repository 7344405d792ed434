package chunkwise.compat;

import java.util.List;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcConnectionPool;
import org.springframework.batch.core.explore.JobExplorer;
import org.springframework.batch.core.explore.support.JobExplorerFactoryBean;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JobRepositoryFactoryBean;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.jdbc.support.JdbcTransactionManager;

/** An in-memory database with the job repository and a table of the items that steps write. */
final class Database {
  final JdbcTransactionManager transactions;
  final JobRepository repository;
  private final JobExplorer explorer;
  private final JdbcTemplate sql;
  private long lastReported = -1;

  Database() throws Exception {
    DataSource source = JdbcConnectionPool.create("jdbc:h2:mem:compat;DB_CLOSE_DELAY=-1", "", "");
    var schema = new ClassPathResource("org/springframework/batch/core/schema-h2.sql");
    new ResourceDatabasePopulator(schema).execute(source);
    sql = new JdbcTemplate(source);
    sql.execute("CREATE TABLE item (id BIGINT GENERATED ALWAYS AS IDENTITY, label VARCHAR)");
    transactions = new JdbcTransactionManager(source);

    var repositories = new JobRepositoryFactoryBean();
    repositories.setDataSource(source);
    repositories.setTransactionManager(transactions);
    repositories.afterPropertiesSet();
    repository = repositories.getObject();

    var explorers = new JobExplorerFactoryBean();
    explorers.setDataSource(source);
    explorers.setTransactionManager(transactions);
    explorers.afterPropertiesSet();
    explorer = explorers.getObject();
  }

  /** Writes in the running chunk's transaction. */
  void write(String step, int item) {
    sql.update("INSERT INTO item (label) VALUES (?)", step + ":" + item);
  }

  /** What was committed since the last report. */
  Launch report(String refusal) {
    List<Long> ids =
        sql.queryForList(
            "SELECT job_execution_id FROM batch_job_execution WHERE job_execution_id > ? ORDER BY 1",
            Long.class,
            lastReported);
    lastReported = ids.stream().reduce(lastReported, Math::max);
    List<String> items = sql.queryForList("SELECT label FROM item ORDER BY id", String.class);
    sql.update("DELETE FROM item");
    return new Launch(
        refusal,
        ids.stream().map(explorer::getJobExecution).map(Launch.Execution::of).toList(),
        items);
  }
}
