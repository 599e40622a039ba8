package dev.bobbin.gateway;

import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.NODE;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.PlacementTargets.allocationTag;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.and;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.delayedOr;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.maxCardinality;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetIn;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.targetNotIn;
import static org.apache.hadoop.yarn.api.resource.PlacementConstraints.timedOpportunitiesConstraint;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.records.ExecutionTypeRequest;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceSizing;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraint.AbstractConstraint;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** YARN's constraints, in its own records. */
class PlacementConstraintsTest {
  @Test
  void antiAffinityAffinityAndCardinalityDecideTheNode(@TempDir Path directory) throws Exception {
    try (TestManager manager = new TestManager(directory)) {
      for (String host : List.of("a", "b", "c")) {
        manager.worker(host, 16);
      }
      RawMaster master = manager.master("default");

      List<String> servers = place(master, 2, "server", targetNotIn(NODE, allocationTag("server")));
      assertThat(servers).doesNotHaveDuplicates();
      assertThat(place(master, 3, "away", targetNotIn(NODE, allocationTag("server"))))
          .doesNotContainAnyElementsOf(servers);
      assertThat(
              place(
                  master,
                  4,
                  "cache",
                  and(targetIn(NODE, allocationTag("server")), maxCardinality(NODE, 1, "cache"))))
          .containsExactlyInAnyOrder(
              servers.get(0), servers.get(0), servers.get(1), servers.get(1));
      assertThatThrownBy(
              () ->
                  place(
                      master,
                      1,
                      "late",
                      delayedOr(
                          timedOpportunitiesConstraint(
                              targetIn(NODE, allocationTag("server")), 1))))
          .hasMessageContaining("DELAYED_OR");
    }
  }

  private static List<String> place(
      RawMaster master, int count, String tag, AbstractConstraint constraint) throws Exception {
    int before = master.granted.size();
    SchedulingRequest request =
        SchedulingRequest.newBuilder()
            .allocationRequestId(before)
            .priority(Priority.newInstance(1))
            .executionType(ExecutionTypeRequest.newInstance())
            .allocationTags(Set.of(tag))
            .placementConstraintExpression(constraint.build())
            .resourceSizing(ResourceSizing.newInstance(count, Resource.newInstance(1024, 1)))
            .build();
    master.send(AllocateRequest.newBuilder().schedulingRequests(List.of(request)).build());
    master.awaitGranted(before + count);
    return master.hosts().subList(before, before + count);
  }
}
