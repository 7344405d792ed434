package chunkwise.compat;

import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.springframework.beans.factory.config.SingletonBeanRegistry;
import org.w3c.dom.Document;
import org.w3c.dom.Element;

/** Turns a scenario's job into batch XML, and registers the components that the XML refers to. */
final class JobXml {
  private static final String BEANS = "http://www.springframework.org/schema/beans";
  private static final String BATCH = "http://www.springframework.org/schema/batch";
  private static final String SCHEMA_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance";

  private final Element root;
  private final SingletonBeanRegistry beans;
  private final Database database;

  private JobXml(Element root, SingletonBeanRegistry beans, Database database) {
    this.root = root;
    this.beans = beans;
    this.database = database;
  }

  static Document of(Scenario.Job job, SingletonBeanRegistry beans, Database database)
      throws ParserConfigurationException {
    Document document = DocumentBuilderFactory.newInstance().newDocumentBuilder().newDocument();
    Element root = document.createElementNS(BEANS, "beans");
    // Spring finds both schemas in its jars.
    root.setAttributeNS(
        SCHEMA_INSTANCE,
        "xsi:schemaLocation",
        String.join(" ", BEANS, BEANS + "/spring-beans.xsd", BATCH, BATCH + "/spring-batch.xsd"));
    document.appendChild(root);
    new JobXml(root, beans, database).job(job);
    return document;
  }

  private void job(Scenario.Job job) {
    nodes(add(root, "job", "id", job.name(), "restartable", job.restartable()), job.nodes(), "");
  }

  private void nodes(Element parent, List<Scenario.Node> nodes, String prefix) {
    for (int index = 0; index < nodes.size(); index++) {
      Scenario.Node node = nodes.get(index);
      Element element = node(parent, node, prefix + node.name());
      if (node.transitions().isEmpty() && index + 1 < nodes.size()) {
        element.setAttribute("next", prefix + nodes.get(index + 1).name());
      }
    }
  }

  private Element node(Element parent, Scenario.Node node, String id) {
    String prefix = id.substring(0, id.length() - node.name().length());
    Element element;
    if (node.decider() != null) {
      var decider = new ScriptedDecider(node.decider().iterator());
      element = add(parent, "decision", "id", id, "decider", register(id, "decider", decider));
    } else if (node.flow() != null) {
      nodes(add(root, "flow", "id", id + "-flow"), node.flow(), id + ".");
      element = add(parent, "flow", "id", id, "parent", id + "-flow");
    } else {
      element = step(parent, node.step(), id);
    }
    // The schema wants a step's transitions between its work and its listeners.
    var listeners = node.step() == null ? null : element.getLastChild();
    for (Scenario.Transition transition : node.transitions()) {
      element.insertBefore(transition(element, transition, prefix), listeners);
    }
    return element;
  }

  private static Element transition(Element node, Scenario.Transition transition, String prefix) {
    Element element =
        add(node, transition.then(), "on", transition.on(), "exit-code", transition.exitCode());
    if (transition.target() != null) {
      String attribute = transition.then().equals("stop") ? "restart" : "to";
      element.setAttribute(attribute, prefix + transition.target());
    }
    return element;
  }

  private Element step(Element parent, Scenario.Step step, String id) {
    var starts = new StepStarts(step.exitCodes());
    Element element =
        add(parent, "step", "id", id, "allow-start-if-complete", step.allowStartIfComplete());
    if (step.job() != null) {
      job(step.job());
      add(element, "job", "ref", step.job().name(), "job-launcher", "jobLauncher");
    } else {
      Element tasklet = add(element, "tasklet", "start-limit", step.startLimit());
      if (step.tasklet() != null) {
        var calls = new ScriptedTasklet(id, step.tasklet(), starts, database);
        tasklet.setAttribute("ref", register(id, "tasklet", calls));
      } else {
        chunks(tasklet, step.chunks(), id, starts);
      }
    }
    add(add(element, "listeners"), "listener", "ref", register(id, "starts", starts));
    return element;
  }

  private void chunks(Element tasklet, Scenario.Chunks chunks, String id, StepStarts starts) {
    var items = new ScriptedItems(chunks, starts);
    Element chunk = add(tasklet, "chunk", "commit-interval", chunks.size());
    chunk.setAttribute("reader", register(id, "reader", items.reader()));
    chunk.setAttribute("processor", register(id, "processor", items.processor()));
    chunk.setAttribute("writer", register(id, "writer", items.writer(id, database)));
    policy(chunk, chunks.skip(), "skip-limit", "skippable-exception-classes");
    policy(chunk, chunks.retry(), "retry-limit", "retryable-exception-classes");
  }

  private static void policy(Element chunk, Scenario.Policy policy, String limit, String list) {
    if (policy == null) {
      return;
    }
    chunk.setAttribute(limit, String.valueOf(policy.limit()));
    Element classes = add(chunk, list);
    policy.include().forEach(name -> add(classes, "include", "class", exception(name)));
    policy.exclude().forEach(name -> add(classes, "exclude", "class", exception(name)));
  }

  private static String exception(String errorClass) {
    return Failure.of(errorClass).getClass().getName();
  }

  private String register(String id, String role, Object component) {
    String name = id + "-" + role;
    beans.registerSingleton(name, component);
    return name;
  }

  /** Appends an element. Its attributes alternate name and value, and a null value is left out. */
  private static Element add(Element parent, String name, Object... attributes) {
    Element element = parent.getOwnerDocument().createElementNS(BATCH, name);
    for (int index = 0; index < attributes.length; index += 2) {
      if (attributes[index + 1] != null) {
        element.setAttribute(attributes[index].toString(), attributes[index + 1].toString());
      }
    }
    parent.appendChild(element);
    return element;
  }
}
