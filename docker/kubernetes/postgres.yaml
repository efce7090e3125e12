# The store. With a server of your own, leave this file out and change TUNEFARM_DB in coordinator.yaml.
apiVersion: v1
kind: Service
metadata:
  name: postgres
spec:
  selector: {app: postgres}
  ports:
    - {name: postgres, port: 5432}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
spec:
  serviceName: postgres
  replicas: 1
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: postgres
          image: postgres:15
          env:
            - {name: POSTGRES_USER, value: tunefarm}
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: {name: store, key: password}
            # A volume's root may hold lost+found, and initdb needs an empty folder.
            - {name: PGDATA, value: /var/lib/postgresql/data/store}
          ports:
            - {name: postgres, containerPort: 5432}
          resources:
            requests: {cpu: "2", memory: 4Gi}
          readinessProbe:
            exec:
              command: [pg_isready, --host=127.0.0.1, --username=tunefarm]
            timeoutSeconds: 5
          volumeMounts:
            - {name: store, mountPath: /var/lib/postgresql/data}
  volumeClaimTemplates:
    - metadata:
        name: store
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Gi}
---
# Workers run the submitters' code, and have no business with the store.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: {app: postgres}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: coordinator}
