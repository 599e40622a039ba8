# Prometheus's alerting rules for Bobbin. They expect scrape jobs whose names start with "bobbin".
groups:
  - name: bobbin
    rules:
      - alert: BobbinServerDown
        expr: up{job=~"bobbin.*"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer Prometheus."
      - alert: BobbinCannotSchedule
        expr: max(bobbin_cluster_up) == 0 or absent(bobbin_cluster_up)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No manager can reach the scheduler and the database. Run bobbin doctor."
      - alert: BobbinNoWorkers
        expr: max(bobbin_nodes{state="RUNNING"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No worker can take containers. See bobbin nodes."
      - alert: BobbinManyNodesOut
        expr: max(bobbin_nodes{state="UNHEALTHY"}) > 0.1 * max(bobbin_nodes{state="RUNNING"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the workers are unhealthy, silent or set aside. See bobbin nodes."
      - alert: BobbinNodeSetAside
        expr: max by (node, cause) (bobbin_node_set_aside) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Containers do not start on {{ $labels.node }}. See bobbin nodes."
      - alert: BobbinQueueStuck
        expr: max by (queue, partition) (bobbin_queue_oldest_wait_seconds{queue!="root"}) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A request in {{ $labels.queue }} has waited for over half an hour. See bobbin why."
      - alert: BobbinContainersFailing
        expr: sum(rate(bobbin_containers_ended_total{outcome="failed"}[15m])) > 0.25 * sum(rate(bobbin_containers_ended_total[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the containers that end have failed."
      - alert: BobbinJournalSlow
        expr: histogram_quantile(0.99, sum by (le, instance) (rate(bobbin_journal_write_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The database takes over half a second to store what {{ $labels.instance }} writes."
      - alert: BobbinBadDirectory
        expr: bobbin_worker_bad_directories > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.kind }} directory of {{ $labels.instance }} is out of service."
      - alert: BobbinMemoryMostlyIdle
        expr: sum(bobbin_worker_resources{kind="used", resource="memory-mb"}) < 0.25 * sum(bobbin_worker_resources{kind="granted", resource="memory-mb"}) and on () max(bobbin_queue_oldest_wait_seconds) > 300
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Work waits, while containers use under a quarter of the memory that they hold."
