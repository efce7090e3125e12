# One worker for each GPU; set replicas to their number. The cluster needs AMD's device plugin.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker-rocm
spec:
  replicas: 1
  # No GPU need be free for a new pod before an old one ends.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}
  selector:
    matchLabels: {app: worker-rocm}
  template:
    metadata:
      labels: {app: worker-rocm}
    spec:
      automountServiceAccountToken: false
      # The pod's first process then reaps what a killed executor leaves behind.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        # Video, on Debian and Ubuntu. kustomization.yaml adds render.
        supplementalGroups: [44]
      tolerations:
        - {key: amd.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: worker
          image: tunefarm-worker-rocm
          args:
            - worker
            - --connect=tcp://coordinator-0.coordinator:5555
            - --connect=tcp://coordinator-1.coordinator:5555
            - --backend=hip
            - --compilers=3
            - --key=/var/lib/tunefarm/keys/worker.key
            - --spool=/var/lib/tunefarm/spool
            - --probe-file=/tmp/alive
          env:
            # Under the container's limit, so that a greedy config is blamed and the pod lives.
            - {name: TUNEFARM_EXECUTOR_MEMORY, value: 16GiB}
          resources:
            requests: {cpu: "4"}
            limits: {memory: 32Gi, amd.com/gpu: 1}
          startupProbe:
            exec: {command: [tunefarm-probe, /tmp/alive]}
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          livenessProbe:
            exec: {command: [tunefarm-probe, /tmp/alive]}
            periodSeconds: 30
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: key, mountPath: /var/lib/tunefarm/keys, readOnly: true}
            - {name: spool, mountPath: /var/lib/tunefarm/spool}
      volumes:
        - name: key
          secret: {secretName: worker-key, defaultMode: 0440}
        - name: spool
          emptyDir: {}
