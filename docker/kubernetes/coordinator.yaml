# Two coordinators, of which one serves and the other stands by. The service only gives each a name: workers know both.
apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: coordinator}
  ports:
    - {name: workers, port: 5555}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  serviceName: coordinator
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: coordinator}
  template:
    metadata:
      labels: {app: coordinator}
    spec:
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: coordinator}
      containers:
        - name: coordinator
          image: tunefarm-coordinator
          # The dashboard is on the pod's loopback: kubectl port-forward coordinator-0 8642. For Prometheus, which
          # needs no token, add --dashboard=0.0.0.0:8642.
          args: [coordinator, "--listen=tcp://0.0.0.0:5555", --standby, --probe-file=/tmp/alive]
          env:
            - {name: TUNEFARM_DB, value: "postgresql://tunefarm@postgres/tunefarm"}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: store, key: password}
            # Without this secret, each start makes a token and logs it.
            - name: TUNEFARM_DASHBOARD_TOKEN
              valueFrom:
                secretKeyRef: {name: dashboard, key: token, optional: true}
          ports:
            - {name: workers, containerPort: 5555}
          resources:
            requests: {cpu: "2", memory: 1Gi}
          startupProbe:
            exec: {command: [tunefarm-probe, /tmp/alive]}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          # It is ready when the store answers, and alive also while it waits for the store.
          readinessProbe:
            exec: {command: [tunefarm, keys, list]}
            periodSeconds: 10
            timeoutSeconds: 5
          livenessProbe:
            exec: {command: [tunefarm-probe, /tmp/alive]}
            periodSeconds: 30
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
