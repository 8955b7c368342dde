package fault

import (
	"reflect"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for line, expected := range map[string]Fault{
		"power a b":    PowerLoss("a", "b"),
		"stall a":      Stall("a"),
		"overlay a":    OverlayCut("a"),
		"deaf a":       Deaf("a"),
		"mute a":       Mute("a"),
		"api a":        APICut("a"),
		"outage":       APIOutage(),
		"loss 30 a":    Loss("a", 30),
		"loss 20":      LossEverywhere(20),
		"large a":      LargePacketLoss("a"),
		"large":        LargePacketLossEverywhere(),
		"split a,b c":  Split([]string{"a", "b"}, []string{"c"}),
		"links":        AllLinksCut(),
		"poweroff a b": PowerOff("a", "b"),
		"kubelet a":    StopKubelet("a"),
		"probes a":     DropProbes("a"),
		"freeze a c":   FreezeContainer("a", "c"),
		"throttle a c": ThrottleContainer("a", "c"),
	} {
		if got, err := Parse(strings.Fields(line)); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%q: got %+v, %v; want %+v", line, got, err, expected)
		}
	}
	for _, line := range []string{"", "power", "stall a b", "loss a 30", "split a", "flood a", "freeze a", "kubelet"} {
		if got, err := Parse(strings.Fields(line)); err == nil {
			t.Errorf("%q: got %+v, expected an error", line, got)
		}
	}
}
