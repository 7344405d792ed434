# The template of a worker. Do not apply it: the manager makes Jobs from it.
apiVersion: v1
kind: Pod
metadata:
  name: stock-worker
  labels:
    app.kubernetes.io/name: chunkwise
spec:
  # A worker never talks to the API server.
  automountServiceAccountToken: false
  containers:
    - name: worker
      image: chunkwise-stock:1
      args: [worker, job.toml]
      env:
        - name: CHUNKWISE_REPOSITORY
          valueFrom:
            secretKeyRef: { name: chunkwise, key: repository }
        - name: SHOP_URL
          valueFrom:
            secretKeyRef: { name: chunkwise, key: shop }
      resources:
        requests: { cpu: "1", memory: 256Mi }
      securityContext:
        runAsNonRoot: true
        allowPrivilegeEscalation: false
        capabilities: { drop: [ALL] }
        seccompProfile: { type: RuntimeDefault }
