//go:build linux && e2e

package cluster_test

import (
	"context"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/peerwatch/peerwatch/test/cluster/fault"
)

func (f fixture) testContainerFaults(t *testing.T) {
	g, ctx, address := NewWithT(t), t.Context(), f.podIP(t, "b")+":8080"
	callEcho := func() (string, error) { return ask(ctx, f.Node("a").Dial, address) }
	g.Expect(f.Inject(ctx, fault.FreezeContainer("b", "missing"))).To(MatchError(ContainSubstring(`0 containers named "missing"`)))

	g.Expect(f.Inject(ctx, fault.FreezeContainer("b", "echo"))).To(Succeed())
	g.Expect(callEcho()).Error().To(MatchError(os.ErrDeadlineExceeded))
	g.Expect(f.Node("b").Command(ctx, "ctr", "version").Run()).To(Succeed(), "the rest of the node keeps running")
	g.Expect(f.Heal(ctx)).To(Succeed())
	g.Eventually(callEcho).ShouldNot(BeEmpty())

	// Both cgroup versions write the quota of 1000 microseconds at the start of a line.
	findThrottledCgroups := func() string {
		out, _ := f.Node("b").Command(ctx, "grep", "-rlE", "--include=cpu.max", "--include=cpu.cfs_quota_us", "^1000( |$)", "/sys/fs/cgroup").Output()
		return string(out)
	}
	g.Expect(f.Inject(ctx, fault.ThrottleContainer("b", "echo"))).To(Succeed())
	g.Expect(findThrottledCgroups()).To(ContainSubstring("kubepods"))
	g.Expect(f.Heal(ctx)).To(Succeed())
	g.Expect(findThrottledCgroups()).To(BeEmpty())
}

func (f fixture) testKubeletRestart(t *testing.T) {
	g, ctx, address := NewWithT(t), t.Context(), f.podIP(t, "b")+":8080"
	readLogs := func() error { return f.Command(ctx, "kubectl", "logs", "b").Run() }
	g.Expect(f.Inject(ctx, fault.StopKubelet("b"))).To(Succeed())
	g.Eventually(readLogs).ShouldNot(Succeed(), "the kubelet serves logs")
	g.Eventually(func() (string, error) { return ask(ctx, f.Node("a").Dial, address) }).ShouldNot(BeEmpty(), "containers outlive the kubelet")
	g.Expect(f.Heal(ctx)).To(Succeed())
	g.Eventually(readLogs).Should(Succeed())

	g.Expect(f.RestartKubelet("b")).To(Succeed())
	g.Eventually(readLogs).Should(Succeed())
	g.Expect(f.getContainerStatuses(t, "b")).To(ConsistOf(HaveField("RestartCount", BeZero())))
}

func (f fixture) testPowerOff(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	waitForRestartCount := func(expected int32) {
		g.Eventually(f.getContainerStatuses).WithArguments(t, "b").Should(ConsistOf(And(HaveField("RestartCount", expected), HaveField("Ready", true))))
		g.Eventually(func() (string, error) { return ask(ctx, f.Node("a").Dial, f.podIP(t, "b")+":8080") }).ShouldNot(BeEmpty())
	}
	g.Expect(f.Inject(ctx, fault.PowerOff("b"))).To(Succeed())
	dialCtx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	g.Expect(f.Node("a").Dial(dialCtx, "tcp", f.Node("b").IPv4.String()+":10250")).Error().To(
		MatchError(Not(ContainSubstring("refused"))), "a node that is off sends no TCP reset")
	g.Expect(f.Heal(ctx)).To(Succeed())
	waitForRestartCount(1)

	g.Expect(f.Reboot(ctx, "b")).To(Succeed())
	waitForRestartCount(2)
}

func (f fixture) testDatastoreRestore(t *testing.T) {
	g, ctx, configMaps := NewWithT(t), t.Context(), f.core.ConfigMaps(metav1.NamespaceDefault)
	g.Expect(f.RestoreDatastore(ctx)).To(MatchError(ContainSubstring("no backup")))
	g.Expect(configMaps.Create(ctx, &corev1.ConfigMap{Name: "before"}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	g.Expect(f.BackUpDatastore(ctx)).To(Succeed())
	g.Expect(configMaps.Create(ctx, &corev1.ConfigMap{Name: "after"}, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	g.Expect(f.RestoreDatastore(ctx)).To(Succeed())
	g.Expect(configMaps.Get(ctx, "before", metav1.GetOptions{})).Error().NotTo(HaveOccurred())
	_, err := configMaps.Get(ctx, "after", metav1.GetOptions{})
	g.Expect(err).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func (f fixture) getContainerStatuses(t *testing.T, name string) []corev1.ContainerStatus {
	pod, err := f.core.Pods(metav1.NamespaceDefault).Get(t.Context(), name, metav1.GetOptions{})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return pod.Status.ContainerStatuses
}
