groups:
  - name: blankverse
    rules:
      # A stopped container leaves DNS, so its target vanishes and is never seen as down.
      - alert: ServiceDown
        expr: |
          up == 0
            or absent(up{job="gateway"})
            or absent(up{job="featurizer"})
            or absent(up{job="encoder"})
        for: 1m
        annotations:
          summary: "The {{ $labels.job }} is not running."

      - alert: PartDown
        expr: min by (part) (blankverse_part_up) == 0
        for: 1m
        annotations:
          summary: "A gateway's {{ $labels.part }} check fails. Its log names the cause."

      - alert: CallsFailing
        expr: |
          sum(rate(blankverse_calls_total{code=~"UNAVAILABLE|INTERNAL|DEADLINE_EXCEEDED"}[5m]))
            / sum(rate(blankverse_calls_total[5m])) > 0.02
        for: 5m
        annotations:
          summary: Over 2% of calls fail through no fault of the caller.

      - alert: SheddingLoad
        expr: |
          sum(rate(blankverse_calls_total{code="RESOURCE_EXHAUSTED"}[5m]))
            / sum(rate(blankverse_calls_total[5m])) > 0.05
        for: 5m
        annotations:
          summary: Over 5% of calls are refused as too many. Add gateways or encoder workers.

      - alert: CompletionsSlow
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(blankverse_call_seconds_bucket{method="Complete"}[5m]))) > 0.25
        for: 10m
        annotations:
          summary: One completion in a hundred takes over 250 ms.

      - alert: SongsWaiting
        expr: max(blankverse_waiting_songs) > 20
        for: 5m
        annotations:
          summary: Uploads are piling up. Add featurizers.

      - alert: RolloutStuck
        expr: count(count by (fingerprint) (blankverse_model)) > 1
        for: 5m
        annotations:
          summary: Gateways serve different models.
