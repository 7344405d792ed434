package chunkwise.runner;

import javax.sql.DataSource;
import org.springframework.batch.core.explore.JobExplorer;
import org.springframework.batch.core.explore.support.JobExplorerFactoryBean;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;

/** The explorer with its default settings. */
final class Explorer {
  private Explorer() {}

  static JobExplorer of(DataSource database) throws Exception {
    var factory = new JobExplorerFactoryBean();
    factory.setDataSource(database);
    factory.setTransactionManager(new DataSourceTransactionManager(database));
    factory.afterPropertiesSet();
    return factory.getObject();
  }
}
