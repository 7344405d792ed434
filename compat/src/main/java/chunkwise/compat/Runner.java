package chunkwise.compat;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.dom.DOMSource;
import javax.xml.transform.stream.StreamResult;
import org.springframework.batch.core.Job;
import org.springframework.batch.core.JobParameters;
import org.springframework.batch.core.JobParametersBuilder;
import org.springframework.batch.core.launch.support.TaskExecutorJobLauncher;
import org.springframework.batch.core.repository.JobInstanceAlreadyCompleteException;
import org.springframework.batch.core.repository.JobRestartException;
import org.springframework.context.support.GenericXmlApplicationContext;
import org.springframework.core.io.ByteArrayResource;

/** Loads a scenario's job as an application would, and launches it. */
final class Runner {
  private final Database database;
  private final TaskExecutorJobLauncher launcher = new TaskExecutorJobLauncher();

  Runner(Database database) throws Exception {
    this.database = database;
    launcher.setJobRepository(database.repository);
    launcher.afterPropertiesSet();
  }

  List<Launch> run(Scenario scenario) throws Exception {
    try (var context = new GenericXmlApplicationContext()) {
      var beans = context.getBeanFactory();
      beans.registerSingleton("jobRepository", database.repository);
      beans.registerSingleton("transactionManager", database.transactions);
      beans.registerSingleton("jobLauncher", launcher);
      // Through text, so that the schema checks the job and fills in its defaults.
      var xml = new ByteArrayOutputStream();
      TransformerFactory.newInstance()
          .newTransformer()
          .transform(
              new DOMSource(JobXml.of(scenario.job(), beans, database)), new StreamResult(xml));
      context.load(new ByteArrayResource(xml.toByteArray()));
      context.refresh();

      Job job = context.getBean(scenario.job().name(), Job.class);
      var parameters = new JobParametersBuilder();
      if (scenario.hasParameters()) {
        parameters.addString("day", "monday");
      }
      var launches = new ArrayList<Launch>();
      while (launches.size() < scenario.launches()) {
        launches.add(launch(job, parameters.toJobParameters()));
      }
      return launches;
    }
  }

  private Launch launch(Job job, JobParameters parameters) throws Exception {
    try {
      launcher.run(job, parameters);
      return database.report(null);
    } catch (JobInstanceAlreadyCompleteException refusal) {
      return database.report("already-complete");
    } catch (JobRestartException refusal) {
      return database.report("cannot-restart");
    }
  }
}
