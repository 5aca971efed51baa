# Run by `promtool test rules`. All is well for ten minutes, and then everything goes wrong.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="gateway"}', values: 1x40 }
      - { series: 'up{job="encoder"}', values: 1x10 0x30 }
      - { series: 'up{job="featurizer"}', values: 1x10 stale }
      - { series: 'blankverse_part_up{part="redis"}', values: 1x10 0x30 }
      - { series: 'blankverse_calls_total{code="OK"}', values: 0+100x40 }
      - { series: 'blankverse_calls_total{code="INVALID_ARGUMENT"}', values: 0+50x40 }
      - { series: 'blankverse_calls_total{code="UNAVAILABLE"}', values: 0x10 0+10x30 }
      - { series: 'blankverse_calls_total{code="RESOURCE_EXHAUSTED"}', values: 0x10 0+20x30 }
      - { series: 'blankverse_call_seconds_bucket{method="Complete",le="0.125"}', values: 0+100x10 1000x30 }
      - { series: 'blankverse_call_seconds_bucket{method="Complete",le="1"}', values: 0+100x40 }
      - { series: 'blankverse_call_seconds_bucket{method="Complete",le="+Inf"}', values: 0+100x40 }
      - { series: blankverse_waiting_songs, values: 3x10 50x30 }
      - { series: 'blankverse_model{instance="a",fingerprint="old"}', values: 1x40 }
      - { series: 'blankverse_model{instance="b",fingerprint="new"}', values: _x11 1x29 }

    promql_expr_test:
      - { expr: ALERTS, eval_time: 9m, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="ServiceDown"}', value: 2 }
          - { labels: '{alertname="PartDown"}', value: 1 }
          - { labels: '{alertname="CallsFailing"}', value: 1 }
          - { labels: '{alertname="SheddingLoad"}', value: 1 }
          - { labels: '{alertname="CompletionsSlow"}', value: 1 }
          - { labels: '{alertname="SongsWaiting"}', value: 1 }
          - { labels: '{alertname="RolloutStuck"}', value: 1 }
