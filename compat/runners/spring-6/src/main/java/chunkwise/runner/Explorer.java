package chunkwise.runner;

import javax.sql.DataSource;
import org.springframework.batch.core.repository.JobRepository;
import org.springframework.batch.core.repository.support.JdbcJobRepositoryFactoryBean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

/** The explorer with its default settings. In this release it is part of the repository. */
final class Explorer {
  private Explorer() {}

  static JobRepository of(DataSource database) throws Exception {
    var factory = new JdbcJobRepositoryFactoryBean();
    factory.setDataSource(database);
    factory.setTransactionManager(new DataSourceTransactionManager(database));
    factory.afterPropertiesSet();
    return factory.getObject();
  }
}
