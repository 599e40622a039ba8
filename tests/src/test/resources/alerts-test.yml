rule_files: [../../../../cli/src/dist/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'bobbin_cluster_up{instance="m1"}', values: 0x60}
      - {series: 'bobbin_cluster_up{instance="m2"}', values: 1x40 0x20}
      - {series: 'bobbin_queue_oldest_wait_seconds{instance="m2", queue="root.etl"}', values: 0+60x60}
      - {series: 'bobbin_queue_oldest_wait_seconds{instance="m2", queue="root.adhoc"}', values: 20x60}
    alert_rule_test:
      - {eval_time: 30m, alertname: BobbinCannotSchedule, exp_alerts: []}
      - {eval_time: 30m, alertname: BobbinQueueStuck, exp_alerts: []}
      - eval_time: 50m
        alertname: BobbinCannotSchedule
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No manager can reach the scheduler and the database. Run bobbin doctor.}
      - eval_time: 40m
        alertname: BobbinQueueStuck
        exp_alerts:
          - exp_labels: {severity: warning, queue: root.etl}
            exp_annotations: {summary: A request in root.etl has waited for over half an hour. See bobbin why.}
