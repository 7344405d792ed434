# The manager. It needs rbac.yaml, and a Secret with the URLs of the repository and the shop:
#   kubectl create secret generic chunkwise --from-file=repository --from-file=shop
apiVersion: batch/v1
kind: CronJob
metadata:
  name: stock
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Each new pod resumes the instance, and adopts the workers that are running.
      backoffLimit: 6
      podFailurePolicy:
        rules:
          # A bad job file.
          - action: FailJob
            onExitCodes: { operator: In, values: [2] }
          - action: Ignore
            onPodConditions: [{ type: DisruptionTarget }]
      template:
        spec:
          serviceAccountName: chunkwise
          restartPolicy: Never
          containers:
            - name: manager
              image: chunkwise-stock:1
              args: [run, job.toml, night=$(NIGHT)]
              env:
                # The Job's name is new each night, and the same for all of that night's pods.
                - name: NIGHT
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
                - name: CHUNKWISE_REPOSITORY
                  valueFrom:
                    secretKeyRef: { name: chunkwise, key: repository }
                - name: SHOP_URL
                  valueFrom:
                    secretKeyRef: { name: chunkwise, key: shop }
              resources:
                requests: { cpu: 100m, memory: 128Mi }
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
