# SPDX-License-Identifier: GPL-2.0-or-later
# Profiles every pod of every node, with no kernel module. Set the two images and the store's URL,
# and then: kubectl apply -f deploy/daemonset.yaml. See docs/kubernetes.md.

apiVersion: v1
kind: Namespace
metadata:
  name: nsdump
  labels:
    # No lower level admits hostPID.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nsdump
  namespace: nsdump
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: nsdump
  template:
    metadata:
      labels:
        app.kubernetes.io/name: nsdump
    spec:
      # To see other pods' processes, and the runtime's, whose files have their names.
      hostPID: true
      # It never talks to the API server.
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      securityContext:
        runAsUser: 65532
        # The group through which the pusher reads the journal.
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        # It has the privileges, and sends nothing.
        - name: record
          image: localhost/nsstatedump:latest
          imagePullPolicy: IfNotPresent
          args: [record, --journal, --group=nsdump, --no-arguments, --keep=1d, --max-size=512M]
          securityContext:
            # Kubernetes gives capabilities only to root.
            runAsUser: 0
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add:
                # To load BPF, to sample every CPU, and to open the files that a process has mapped.
                # Where kernel.perf_event_paranoid is below 3, unlike on Debian and Ubuntu,
                # BPF, PERFMON and CHECKPOINT_RESTORE can take its place.
                - SYS_ADMIN
                # To read other processes' mappings and root folders, and a JVM's memory.
                - SYS_PTRACE
                # To read the programs of pods that do not run as root, and to find cgroups by id.
                - DAC_READ_SEARCH
                # To name the kernel's functions.
                - SYSLOG
                # To lock buffers of full size for the samples. Smaller ones overflow sooner.
                - IPC_LOCK
            # The runtimes' default profile forbids looking at a process that is not under it.
            appArmorProfile:
              type: Unconfined
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: journal, mountPath: /var/lib}
        # It talks to the network, and has no privilege.
        - name: push
          image: localhost/nsstatedump:latest
          imagePullPolicy: IfNotPresent
          args:
            - push
            - --follow
            - --state=/tmp/state.json
            # Or --otlp=http://COLLECTOR:4318, and host.name in place of hostname.
            - --pyroscope=http://pyroscope.pyroscope.svc:4040
            - --label=hostname=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
            - name: NSDUMP_PUSH_AUTH
              valueFrom:
                secretKeyRef: {name: nsdump, key: auth, optional: true}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            requests: {cpu: 10m, memory: 96Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: journal, mountPath: /var/lib, readOnly: true}
            - {name: state, mountPath: /tmp}
      # These go with the pod, and so does whatever it has not sent yet.
      volumes:
        - name: journal
          emptyDir: {}
        - name: state
          emptyDir: {}
