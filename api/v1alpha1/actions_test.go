package v1alpha1_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
)

func TestWhichStatusPermitsWhichAction(t *testing.T) {
	const taint, withdraw, keep, evict = v1alpha1.ActionTaint, v1alpha1.ActionWithdraw, v1alpha1.ActionKeepWithdrawn, v1alpha1.ActionEvict
	for _, row := range []struct {
		status   v1alpha1.PeerStatus
		expected v1alpha1.Action
	}{
		{v1alpha1.PeerStatus{}, 0},
		{v1alpha1.PeerStatus{State: v1alpha1.StateActive, Reason: "NoEvidence"}, 0},
		{v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: "NoEvidence"}, taint | keep},
		{v1alpha1.PeerStatus{State: v1alpha1.StateInactive, Reason: "Unreachable"}, taint | withdraw | keep | evict},
		{v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: "LargePacketsLost"}, taint},
		{v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: "ProberDown"}, 0},
		{v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: "ProberDown", Message: "The Node is Ready but its prober is not running. Check it."}, taint | keep},
		{v1alpha1.PeerStatus{State: v1alpha1.StateSuspect, Reason: "FromALaterVersion"}, taint | keep},
	} {
		var permitted v1alpha1.Action
		for _, action := range []v1alpha1.Action{taint, withdraw, keep, evict} {
			if row.status.Permits(action) {
				permitted |= action
			}
		}
		NewWithT(t).Expect(permitted).To(Equal(row.expected), "%s %s", row.status.State, row.status.Reason)
	}
}
