# Realistic values for Kubernetes' own types and for common fields, by the end of the field's name in lower case.
# The longest end that fits counts, and only values that the field's schema allows are used.
affinity:
  - nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}}]}
  - podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {tier: web}}}}]}
annotations: [{example.com/owner: team-a, example.com/note: first}, {example.com/owner: team-b}]
labels:
  - {example.com/team: a, tier: web}
  - {example.com/team: b}
  # Operators often set these themselves.
  - {app.kubernetes.io/managed-by: someone, app.kubernetes.io/part-of: other}
  - {app.kubernetes.io/name: other, app: other}
nodeselector: [{kubernetes.io/os: linux}, {}]
tolerations:
  - [{key: dedicated, operator: Equal, value: data, effect: NoSchedule}]
  - [{key: spot, operator: Exists, effect: NoExecute, tolerationSeconds: 30}, {key: dedicated, operator: Exists}]
topologyspreadconstraints:
  - [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {tier: web}}}]
  - [{maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}]
resources:
  - {requests: {cpu: 100m, memory: 256Mi}, limits: {cpu: 500m, memory: 512Mi}}
  - {requests: {cpu: 200m, memory: 1Gi}, limits: {cpu: "1", memory: 1Gi}}
  - {requests: {storage: 2Gi}}
  - {requests: {storage: 3Gi}}
securitycontext:
  - {runAsUser: 1001, runAsGroup: 1001, runAsNonRoot: true}
  - {runAsUser: 1002, fsGroup: 1002}
  - {runAsUser: 1002, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
env: &env
  - [{name: EXTRA_ONE, value: one}, {name: EXTRA_TWO, valueFrom: {secretKeyRef: {name: extra, key: password}}}]
  - [{name: EXTRA_ONE, value: two}]
envvars: *env
envfrom: [[{configMapRef: {name: extra}}], [{secretRef: {name: extra}}]]
volumes:
  - [{name: extra, emptyDir: {}}]
  - [{name: extra, configMap: {name: extra}}, {name: private, secret: {secretName: extra}}]
volumemounts: [[{name: extra, mountPath: /extra}], [{name: extra, mountPath: /other, readOnly: true}]]
containers: &containers
  - [{name: helper, image: "example.invalid/helper:1.0.0", env: [{name: EXTRA_ONE, value: one}]}]
  - [{name: helper, image: "example.invalid/helper:1.1.0", command: [sleep, infinity]}]
sidecars: *containers
probe:
  - {tcpSocket: {port: 8081}, initialDelaySeconds: 1, periodSeconds: 7}
  - {httpGet: {path: /healthz, port: 8082}, failureThreshold: 5}
  - {initialDelaySeconds: 1, periodSeconds: 7}
  - {failureThreshold: 5}
lifecycle: [{preStop: {exec: {command: [sleep, "1"]}}}, {postStart: {exec: {command: ["true"]}}}]
hostaliases: [[{ip: 192.0.2.1, hostnames: [one.example.invalid]}], [{ip: 192.0.2.2, hostnames: [two.example.invalid]}]]
dnsconfig: [{options: [{name: ndots, value: "2"}]}, {searches: [example.invalid]}]
dnspolicy: [Default, ClusterFirstWithHostNet]
pullsecrets: [[{name: registry}], [{name: registry}, {name: mirror}]]
pullpolicy: [Always, IfNotPresent]
restartpolicy: [Always]
trafficpolicy: [Local, Cluster]
ipfamilypolicy: [PreferDualStack, SingleStack]
ipfamilies: [[IPv4]]
servicetype: [NodePort, LoadBalancer, ClusterIP]
accessmodes: [[ReadWriteOnce], [ReadWriteMany]]
claimtemplate: &claims
  - {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
  - {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 3Gi}}}}
volumeclaim: *claims
claimspec:
  - {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
  - {accessModes: [ReadWriteOnce], resources: {requests: {storage: 3Gi}}}
whendeleted: &retention [Delete, Retain]
whenscaled: *retention
storageclassname: [standard]
storageclass: [standard]
priorityclassname: [system-cluster-critical, system-node-critical]
serviceaccountname: [default]
schedulername: [default-scheduler]
namespace: [default]
image: ["example.invalid/other:4.1.0", "example.invalid/other:4.2.0"]
version: [4.1.0, 4.2.0]
storage: &sizes [20Gi, 30Gi]
size: *sizes
memory: [512Mi, 1Gi]
cpu: [200m, 300m]
port: [8081, 8082]
nodeport: [0]
maxunavailable: &shares [2, 50%]
minavailable: *shares
maxsurge: *shares
schedule: ["0 0 1 1 *", "0 0 2 1 *"]
host: &hosts [one.example.invalid, two.example.invalid]
hostname: *hosts
url: ["https://one.example.invalid/a", "https://two.example.invalid/b"]
path: [/data/one, /data/two, data/three]
file: [data/one.txt, /data/two.txt, three.txt]
args: &arguments [[--verbose, --level=1], [--level=2]]
arguments: [--verbose --level=1, --level=2, verbose]
flags: *arguments
config: ["setting = 1\n", "setting = 2\n"]
loglevel: [debug, warn]
