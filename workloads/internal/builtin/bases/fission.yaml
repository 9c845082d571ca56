# Fission's objects, and what its executor must make of them. The rules go by API state and labels alone, so they
# judge the built-in model and a real executor alike, in whichever namespace it puts its workloads.
format: 1
crds: [fission.io]
timeout: ${params.timeout}

params:
  functions: 30
  environments: 2
  # The weights of the three types among the Functions.
  newdeploy: 1
  container: 1
  poolmgr: 1
  # Leave out the zero values that a typed client sends.
  sparse: false
  idle: 1s
  timeout: 90s

x-function-workload: &function-workload
  selector: executorType in (newdeploy,container)
  labels: &function-labels {name: functionName, namespace: functionNamespace, uid: functionUid}
  required: self.spec.InvokeStrategy.ExecutionStrategy.ExecutorType != 'poolmgr'
  allowed: &same-type child.metadata.labels.executorType == self.spec.InvokeStrategy.ExecutionStrategy.ExecutorType

x-rolled-out: &rolled-out
  it has rolled out: >-
    child.status.?observedGeneration.orValue(0) >= child.metadata.generation &&
    child.status.?replicas.orValue(0) == child.spec.replicas &&
    child.status.?updatedReplicas.orValue(0) == child.spec.replicas &&
    child.status.?availableReplicas.orValue(0) == child.spec.replicas

objects:
  configmap:
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings}
      data: {setting: "value-${revision}"}

  secret:
    template:
      apiVersion: v1
      kind: Secret
      metadata: {name: credentials}
      stringData: {token: "value-${revision}"}

  environment:
    template:
      apiVersion: fission.io/v1
      kind: Environment
      metadata: {name: "env-${index}"}
      spec:
        version: 3
        poolsize: 2
        runtime: {image: "example.invalid/runtime:${revision}"}
        builder: {}
        resources: {}
        imagepullsecret: ""
        keeparchive: false
    children:
      pool:
        apiVersion: apps/v1
        kind: Deployment
        selector: executorType=poolmgr
        labels: {name: environmentName, namespace: environmentNamespace, uid: environmentUid}
        rules:
          <<: *rolled-out
          it has the pool's size: child.spec.replicas == self.spec.poolsize
          it has the Environment's image: child.spec.template.spec.containers.exists(c, c.image == self.spec.runtime.image)
    rules:
      it has only one pool: size(children.pool) <= 1

  function:
    vars:
      prefix: fn
      type: >-
        ${cel.bind(place, index % (params.newdeploy + params.container + params.poolmgr),
          place < params.newdeploy ? 'newdeploy' : place < params.newdeploy + params.container ? 'container' : 'poolmgr')}
      environment: ${index / (params.newdeploy + params.container + params.poolmgr) % params.environments}
      release: 0
      maxScale: 2
    template:
      apiVersion: fission.io/v1
      kind: Function
      metadata: {name: "${vars.prefix}-${index}"}
      spec:
        environment:
          namespace: ${ns}
          name: "${vars.type == 'container' ? null : dyn('env-' + string(vars.environment))}"
        package:
          packageref: {name: code, namespace: "${ns}"}
          functionName: release-${vars.release}
        configmaps: [{name: settings, namespace: "${ns}"}]
        secrets: [{name: credentials, namespace: "${ns}"}]
        resources: &typed-empty {$if: "!params.sparse"}
        InvokeStrategy:
          StrategyType: execution
          ExecutionStrategy:
            ExecutorType: ${vars.type}
            MinScale: 1
            MaxScale: ${vars.maxScale}
            TargetCPUPercent: &typed-zero "${params.sparse ? null : dyn(0)}"
            SpecializationTimeout: *typed-zero
        podspec:
          $if: vars.type == 'container'
          terminationGracePeriodSeconds: 0
          containers:
            - name: ${name}
              image: example.invalid/function:${vars.release}
              ports: [{containerPort: 8080, protocol: TCP}]
              resources: *typed-empty
    # A poolmgr Function has nothing of its own until it is invoked.
    effect: vars.type != 'poolmgr'

    mutations:
      update:
        set: {release: "${vars.release + 1}"}
      scale:
        set: {maxScale: "${vars.maxScale + 1}"}
      switch:
        set:
          type: "${{'newdeploy': 'container', 'container': 'poolmgr', 'poolmgr': 'newdeploy'}[vars.type]}"
      # What an invocation does to a warm pod. The annotation records what the pod was loaded with.
      specialize:
        pick:
          apiVersion: v1
          kind: Pod
          labels: {executorType: poolmgr, managed: "true", environmentUid: "${refs.environment.metadata.uid}"}
          where: child.status.phase == 'Running'
        patch:
          metadata:
            labels:
              managed: "false"
              functionName: ${self.metadata.name}
              functionNamespace: ${self.metadata.namespace}
              functionUid: ${self.metadata.uid}
            annotations:
              specializedWith: ${self.metadata.generation}/${(refs.configmap + refs.secret).map(r, int(r.metadata.resourceVersion)).sum()}

    refs:
      environment: self.spec.environment.?name.orValue('')
      configmap: self.spec.?configmaps.orValue([]).map(r, r.name)
      secret: self.spec.?secrets.orValue([]).map(r, r.name)

    children:
      deployment:
        <<: *function-workload
        apiVersion: apps/v1
        kind: Deployment
        rules:
          <<: *rolled-out
          # The idle reaper may go down to MinScale, and the autoscaler up to MaxScale.
          it has at least MinScale replicas: child.spec.replicas >= self.spec.InvokeStrategy.ExecutionStrategy.MinScale
          it has the current image: >-
            child.spec.template.spec.containers.exists(c, has(self.spec.podspec)
              ? c.image == self.spec.podspec.containers[0].image
              : refs.environment == null || c.image == refs.environment.spec.runtime.image)
          it has the current entry point: >-
            has(self.spec.podspec) || child.spec.template.spec.containers.exists(c,
              (c.?command.orValue([]) + c.?args.orValue([])).exists(word, word.contains('"' + self.spec.package.functionName + '"')))
          it has the current ConfigMaps and Secrets: >-
            child.spec.template.spec.containers.exists(c, c.?env.orValue([]).exists(e, e.name == 'RESOURCE_VERSION_COUNT' &&
              int(e.value) == (refs.configmap + refs.secret).map(r, int(r.metadata.resourceVersion)).sum()))
      service:
        <<: *function-workload
        apiVersion: v1
        kind: Service
        rules:
          it selects the Function's pods: child.spec.selector.functionUid == self.metadata.uid
          it serves port 80: child.spec.ports.exists(p, p.port == 80)
      hpa:
        <<: *function-workload
        apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        rules:
          it has the Function's MinScale and MaxScale: >-
            cel.bind(scale, self.spec.InvokeStrategy.ExecutionStrategy,
              child.spec.maxReplicas == scale.MaxScale && child.spec.minReplicas == (scale.MinScale > 1 ? scale.MinScale : 1))
      specialized:
        apiVersion: v1
        kind: Pod
        selector: executorType=poolmgr,managed=false
        labels: *function-labels
        required: false
        allowed: *same-type
        rules:
          it is gone once its Environment has another image: >-
            child.spec.containers.exists(c, c.image == refs.environment.spec.runtime.image)
          it is gone once its Function, ConfigMap or Secret has changed: >-
            !has(child.metadata.annotations) || !has(child.metadata.annotations.specializedWith) ||
            child.metadata.annotations.specializedWith == string(self.metadata.generation) + '/' +
              string((refs.configmap + refs.secret).map(r, int(r.metadata.resourceVersion)).sum())

routines:
  idle:
    - wait: ${params.idle}
  prepare:
    - {create: environment, count: "${params.environments}"}
    - create: configmap
    - create: secret
  # The Functions come once all they refer to is in the subject's caches, so that no create needs a retry.
  populate:
    - run: prepare
    - settle: true
    - {create: function, count: "${params.functions}"}
  specialize:
    - {update: function, mutation: specialize, where: vars.type == 'poolmgr', count: 4}
  drain:
    - delete: function
    - settle: true
    - delete: environment
    - delete: configmap
    - delete: secret
