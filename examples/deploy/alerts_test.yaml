# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]

tests:
  - name: a flow that fails on one of two replicas pages once, and a sound one never
    interval: 1m
    input_series:
      - { series: 'weir_flow_messages_total{job="weir",instance="a",flow="bad",outcome="parked"}', values: 0+10x30 }
      - { series: 'weir_flow_messages_total{job="weir",instance="b",flow="bad",outcome="done"}', values: 0+10x30 }
      - { series: 'weir_flow_messages_total{job="weir",instance="a",flow="good",outcome="parked"}', values: 0+1x30 }
      - { series: 'weir_flow_messages_total{job="weir",instance="a",flow="good",outcome="done"}', values: 0+100x30 }
    alert_rule_test:
      - alertname: WeirErrorRate
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: weir, flow: bad, severity: page }
            exp_annotations: { summary: "50% of the messages of bad fail." }

  - name: a backlog that is being worked off is no alert
    interval: 1m
    input_series:
      - { series: 'weir_queue_messages{job="weir",queue="stuck",kind="queue"}', values: 5000+0x30 }
      - { series: 'weir_queue_messages{job="weir",queue="moving",kind="queue"}', values: 9000-100x30 }
    alert_rule_test:
      - alertname: WeirBacklog
        eval_time: 25m
        exp_alerts:
          - exp_labels: { job: weir, queue: stuck, severity: ticket }
            exp_annotations: { summary: "5000 messages wait in stuck, which is not shrinking." }
