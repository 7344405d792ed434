# All that a manager needs, in the namespace of its workers.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: chunkwise
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: chunkwise
rules:
  # To start workers, to adopt them, and to clean up.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  # To find and replace one that is paused or cut off, and to say why one does not start.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  # To say why a pod was refused, as by a quota.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: chunkwise
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: chunkwise
subjects:
  - kind: ServiceAccount
    name: chunkwise
