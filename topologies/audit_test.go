package topologies_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/reconbench/reconbench/topologies/api/v1"
)

// problems compares the executor's objects with what the Functions and Environments ask for. It shares no code with
// the model.
func problems() []string {
	want, have := wanted(), present()
	var found []string
	for _, line := range want {
		if i := slices.Index(have, line); i >= 0 {
			have = slices.Delete(have, i, i+1)
		} else {
			found = append(found, "missing: "+line)
		}
	}
	for _, line := range have {
		found = append(found, "unwanted: "+line)
	}
	return found
}

func wanted() []string {
	var lines []string
	images := map[string]string{}
	for _, env := range all[*v1.Environment](&v1.EnvironmentList{}) {
		images[env.Name] = env.Spec.Runtime.Image
		lines = append(lines, fmt.Sprintf("pool of %s: %d of %s", env.UID, env.Spec.Poolsize, env.Spec.Runtime.Image))
	}
	versions := map[string]int{}
	for _, list := range []client.ObjectList{&corev1.ConfigMapList{}, &corev1.SecretList{}} {
		for _, obj := range all[client.Object](list, client.InNamespace("default")) {
			versions[obj.GetName()], _ = strconv.Atoi(obj.GetResourceVersion())
		}
	}
	for _, fn := range all[*v1.Function](&v1.FunctionList{}) {
		if fn.DeletionTimestamp != nil {
			lines = append(lines, "the end of Function "+fn.Name)
		}
		if fn.DeletionTimestamp != nil || fn.Executor() == poolmgr {
			continue
		}
		sum := 0
		for _, ref := range slices.Concat(fn.Spec.ConfigMaps, fn.Spec.Secrets) {
			sum += versions[ref.Name]
		}
		main, image, port, entry := fn.Name, fn.Spec.PodSpec.Containers[0].Image, 8080, ""
		if fn.Executor() == newdeploy {
			main, image, port, entry = fn.Spec.Environment.Name, images[fn.Spec.Environment.Name], 8888, fn.Spec.Package.FunctionName
		}
		id := fmt.Sprint(fn.Executor(), " ", fn.Name, " ", fn.UID)
		lines = append(lines,
			fmt.Sprintf("Deployment of %s: %s runs %s, entry %q, sum %d", id, main, image, entry, sum),
			fmt.Sprintf("Service of %s: port %d", id, port),
			fmt.Sprintf("HPA of %s: %d to %d", id, max(strategy(fn).MinScale, 1), strategy(fn).MaxScale))
	}
	return lines
}

func present() []string {
	var lines []string
	made := client.HasLabels{"executorType"}
	id := func(obj client.Object) string {
		return obj.GetLabels()["executorType"] + " " + obj.GetLabels()["functionName"] + " " + obj.GetLabels()["functionUid"]
	}
	for _, d := range deployments(made) {
		containers := d.Spec.Template.Spec.Containers
		if d.Labels["executorType"] == "poolmgr" {
			lines = append(lines, fmt.Sprintf("pool of %s: %d of %s", d.Labels["environmentUid"], *d.Spec.Replicas, containers[0].Image))
			continue
		}
		_, entry, _ := strings.Cut(strings.Join(containers[len(containers)-1].Args, " "), `"functionName":"`)
		entry, _, _ = strings.Cut(entry, `"`)
		var sums []string
		for _, variable := range containers[0].Env {
			sums = append(sums, strings.TrimPrefix(variable.Name, "RESOURCE_VERSION_COUNT")+variable.Value)
		}
		lines = append(lines, fmt.Sprintf("Deployment of %s: %s runs %s, entry %q, sum %s", id(d), containers[0].Name, containers[0].Image, entry, strings.Join(sums, " ")))
	}
	for _, s := range services(made) {
		lines = append(lines, fmt.Sprintf("Service of %s: port %d", id(s), s.Spec.Ports[0].TargetPort.IntValue()))
	}
	for _, h := range hpas(made) {
		lines = append(lines, fmt.Sprintf("HPA of %s: %d to %d", id(h), *h.Spec.MinReplicas, h.Spec.MaxReplicas))
	}
	return lines
}
