default: {}
relaxed:
  roundInterval: 10s
  roundJitter: 2s
  attemptGap: 100ms
  padEvery: 3
  lossWindow: 20
  earlyRetry: false
  connectInterval: 40s
  settle: 30s
  degradedAfter: 100s
