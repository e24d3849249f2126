apiVersion: v1
kind: Service
metadata:
  labels:
    control-plane: controller-manager
    app.kubernetes.io/name: keelson
  annotations:
    service.beta.openshift.io/serving-cert-secret-name: keelson-metrics-tls
  name: controller-manager-metrics-service
  namespace: keelson-system
spec:
  ports:
  - name: https
    port: 8443
    protocol: TCP
    targetPort: 8443
  selector:
    control-plane: controller-manager
    app.kubernetes.io/name: keelson
