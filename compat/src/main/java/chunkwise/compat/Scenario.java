package chunkwise.compat;

import java.util.List;

/** A job and its launches. {@code xtask/src/compat/scenario.rs} explains each field. */
record Scenario(Job job, boolean hasParameters, int launches) {
  record Job(String name, boolean restartable, List<Node> nodes) {}

  /** Exactly one of {@code step}, {@code decider} and {@code flow} is there. */
  record Node(
      String name,
      Step step,
      List<String> decider,
      List<Node> flow,
      List<Transition> transitions) {}

  record Transition(String on, String then, String target, String exitCode) {}

  /** Exactly one of {@code tasklet}, {@code chunks} and {@code job} is there. */
  record Step(
      Integer startLimit,
      boolean allowStartIfComplete,
      List<String> exitCodes,
      Tasklet tasklet,
      Chunks chunks,
      Job job) {}

  record Tasklet(int calls, List<Integer> failingCalls) {}

  record Chunks(
      int items, int size, List<Integer> filtered, List<Fault> faults, Policy skip, Policy retry) {}

  record Fault(int item, String phase, String errorClass, int starts, Integer times) {}

  record Policy(int limit, List<String> include, List<String> exclude) {}
}
