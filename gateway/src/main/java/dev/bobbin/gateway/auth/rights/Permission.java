package dev.bobbin.gateway.auth.rights;

import com.google.common.collect.ImmutableList;
import java.util.List;

/** Who may do what. {@link Endpoints} says which of these each call needs. */
public enum Permission {
  OPEN(Role.ANYONE),
  READ_REPORTS(Role.USER, Role.REPORT_READER),
  USE(Role.USER),
  VIEW(
      Role.REPORT_READER,
      Role.OWNER,
      Role.ADMINISTRATOR,
      Role.IN_VIEW_ACL,
      Role.QUEUE_ADMINISTRATOR),
  MODIFY(Role.OWNER, Role.ADMINISTRATOR, Role.IN_MODIFY_ACL, Role.QUEUE_ADMINISTRATOR),
  /** Its secrets, and its account. */
  OWN(Role.OWNER),
  ADMINISTER(Role.ADMINISTRATOR),
  MANAGE_TOKENS(Role.TOKEN_ADMINISTRATOR),
  /** That token can start containers as root, which managing tokens does not give. */
  REPLACE_WORKERS_TOKEN(Role.CLUSTER_OWNER),
  BE_A_WORKER(Role.WORKER),
  BE_ITS_MASTER(Role.MASTER);

  private final ImmutableList<Role> roles;

  Permission(Role... roles) {
    this.roles = ImmutableList.copyOf(roles);
  }

  /** Any one of them is enough. */
  public List<Role> roles() {
    return roles;
  }
}
