# Prometheus alert rules. They take the scrape job to be named "weir", and keep
# sites apart by job. docs/runbook.md says what to do about each.
groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: max by (job) (up{job="weir"}) == 0 or absent(up{job="weir"})
        for: 2m
        labels: { severity: page }
        annotations: { summary: "No replica of weir answers." }

      - alert: WeirBrokerDown
        expr: weir_broker_up == 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: "{{ $labels.instance }} cannot reach the broker." }

      - alert: WeirStoreDown
        expr: weir_store_up == 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: "{{ $labels.instance }} cannot reach the store." }

      - alert: WeirFlowWaiting
        expr: max by (job, flow) (max_over_time(weir_flow_state{state="waiting"}[1m])) == 1
        for: 5m
        labels: { severity: page }
        annotations: { summary: "{{ $labels.flow }} waits for a queue or a connection." }

      - alert: WeirFlowPaused
        expr: max by (job, flow) (weir_flow_state{state="paused"}) == 1
        for: 4h
        labels: { severity: ticket }
        annotations: { summary: "{{ $labels.flow }} is still paused." }

      - alert: WeirBacklog
        expr: max by (job, queue) (weir_queue_messages{kind="queue"} > 1000 and deriv(weir_queue_messages[15m]) >= 0)
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: "{{ $value }} messages wait in {{ $labels.queue }}, which is not shrinking." }

      - alert: WeirErrorRate
        expr: >
          sum by (job, flow) (rate(weir_flow_messages_total{outcome=~"handled|parked|failed"}[10m]))
          / sum by (job, flow) (rate(weir_flow_messages_total[10m])) > 0.25
          and sum by (job, flow) (increase(weir_flow_messages_total[10m])) > 20
        for: 5m
        labels: { severity: page }
        annotations: { summary: "{{ $value | humanizePercentage }} of the messages of {{ $labels.flow }} fail." }

      - alert: WeirErrorsWaiting
        expr: time() - min by (job, flow) (weir_errors_oldest_timestamp_seconds) > 3600
        labels: { severity: ticket }
        annotations: { summary: "An error of {{ $labels.flow }} has waited for {{ $value | humanizeDuration }}." }

      - alert: WeirDVMMisses
        expr: sum by (job, dvm) (increase(weir_dvm_misses_total[30m])) > 0
        labels: { severity: ticket }
        annotations: { summary: "Codes are missing from the DVM {{ $labels.dvm }}." }

      - alert: WeirJobFailed
        expr: max by (job, flow) (weir_job_status{status=~"failed|interrupted"}) == 1
        for: 5m
        labels: { severity: page }
        annotations: { summary: "The last run of {{ $labels.flow }} did not complete." }

      - alert: WeirJobLate
        expr: time() - max by (job, flow) (weir_job_due_timestamp_seconds) > 1800
        labels: { severity: ticket }
        annotations: { summary: "{{ $labels.flow }} was due {{ $value | humanizeDuration }} ago." }

      - alert: WeirMailsFailing
        expr: max by (job) (weir_notifications_failing) > 0
        for: 15m
        labels: { severity: ticket }
        annotations: { summary: "Mails about errors are not getting through." }
