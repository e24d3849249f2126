apiVersion: apps/v1
kind: Deployment
metadata:
  name: controller-manager
  namespace: keelson-system
  labels:
    control-plane: controller-manager
    # "keelson uninstall" finds Keelson by these two.
    app.kubernetes.io/name: keelson
    app.kubernetes.io/component: operator
spec:
  replicas: 2
  selector:
    matchLabels:
      control-plane: controller-manager
      app.kubernetes.io/name: keelson
  template:
    metadata:
      annotations:
        kubectl.kubernetes.io/default-container: manager
      labels:
        control-plane: controller-manager
        app.kubernetes.io/name: keelson
        app.kubernetes.io/component: operator
    spec:
      serviceAccountName: controller-manager
      terminationGracePeriodSeconds: 40
      nodeSelector:
        kubernetes.io/os: linux
      # Keelson is needed most when there are no workers.
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      - {key: node-role.kubernetes.io/master, operator: Exists, effect: NoSchedule}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        nodeTaintsPolicy: Honor
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            control-plane: controller-manager
            app.kubernetes.io/name: keelson
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: manager
        image: ghcr.io/keelson-operator/keelson:latest
        # A flag here would win over the KEELSON_* variables that a Subscription sets.
        args: [run]
        ports:
        - {name: health, containerPort: 8081, protocol: TCP}
        - {name: metrics, containerPort: 8443, protocol: TCP}
        - {name: extension, containerPort: 9443, protocol: TCP}
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          initialDelaySeconds: 15
          periodSeconds: 20
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        # The benchmark's peak memory with every controller on, and more CPU than it uses at rest.
        # A limit would end Keelson on a larger fleet.
        resources:
          requests: {cpu: 10m, memory: 128Mi}
