package standalone

import (
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/peerwatch/peerwatch/internal/membership"
	"github.com/peerwatch/peerwatch/internal/wire"
)

type machine struct {
	*WithT
	config *Config
}

func newMachine(t *testing.T) machine {
	return machine{NewWithT(t), &Config{Name: "studio", StateDir: filepath.Join(t.TempDir(), "state")}}
}

func (m machine) path(name string) string { return filepath.Join(m.config.StateDir, name) }

func (m machine) open() (*Store, error) { return Open(m.config, slog.New(slog.DiscardHandler)) }

func (m machine) mustOpen() *Store {
	s, err := m.open()
	m.Expect(err).NotTo(HaveOccurred())
	return s
}

// start returns the epoch of a new process.
func (m machine) start(now time.Time) membership.Epoch {
	epoch, err := m.mustOpen().nextEpoch(now)
	m.Expect(err).NotTo(HaveOccurred())
	return epoch
}

func (m machine) write(name, text string) {
	m.Expect(os.MkdirAll(m.config.StateDir, 0o700)).To(Succeed())
	m.Expect(os.WriteFile(m.path(name), []byte(text), 0o600)).To(Succeed())
}

func TestTheKeyIsMadeOnceAndKeptPrivate(t *testing.T) {
	m := newMachine(t)
	m.Expect(m.config.CheckKey()).To(Succeed())
	m.Expect(m.config.StateDir).NotTo(BeADirectory())

	stores := make([]*Store, 8)
	var racing sync.WaitGroup
	for i := range stores {
		racing.Go(func() { stores[i], _ = m.open() })
	}
	racing.Wait()
	key := m.mustOpen().key
	for _, s := range stores {
		m.Expect(s.key).To(Equal(key))
	}
	m.Expect(os.ReadDir(m.config.StateDir)).To(HaveLen(2))
	m.Expect(os.Stat(m.path(keyName))).To(HaveField("Mode()", os.FileMode(0o600)))

	m.Expect(os.Chmod(m.path(keyName), 0o640)).To(Succeed())
	m.Expect(m.open()).Error().To(MatchError(ContainSubstring("chmod 600")))
	m.Expect(m.config.CheckKey()).To(MatchError(ContainSubstring("mode 0640")))
}

func TestABadKeyIsNeitherReplacedNorShown(t *testing.T) {
	for text, expected := range map[string]string{
		"": "damaged", "secret": "damaged", "version: 1\nprivateKey: secret==": "damaged", "version: 2\nkey: secret": "newer release",
	} {
		m := newMachine(t)
		m.write(keyName, text)
		m.Expect(m.open()).Error().To(MatchError(And(ContainSubstring(expected), Not(ContainSubstring("secret")))))
		m.Expect(os.ReadFile(m.path(keyName))).To(BeEquivalentTo(text))
	}
}

func TestVersion1StateIsRead(t *testing.T) {
	m := newMachine(t)
	m.write(keyName, released(m.WithT, keyName))
	m.write(epochName, released(m.WithT, epochName))
	m.Expect(encodeKey(m.mustOpen().key.Public())).To(Equal(zeroSeed))
	m.Expect(m.start(time.Now())).To(BeEquivalentTo(9000000001))
}

func TestTheOwnEntryMustAgreeWithTheKey(t *testing.T) {
	m := newMachine(t)
	own := m.mustOpen().key.Public()
	m.config.Peers = []wire.Contact{{Name: "studio", Key: own}}
	m.Expect(m.mustOpen().Trusted()).To(BeEmpty())
	m.config.Peers[0].Name = "tower"
	m.Expect(m.config.CheckKey()).To(MatchError(ContainSubstring("peers[0].name: tower has this machine's key")))
	m.config.Peers[0] = wire.Contact{Name: "studio"}
	m.Expect(m.config.CheckKey()).To(MatchError(ContainSubstring(encodeKey(own))))
}

func TestTheEpochRisesWhateverHappens(t *testing.T) {
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		harm  func(m machine, backup []byte)
		later time.Duration
	}{
		"within a second": {func(machine, []byte) {}, 0},
		"clock set back":  {func(machine, []byte) {}, -1000 * day},
		"file lost":       {func(m machine, _ []byte) { m.Expect(os.Remove(m.path(epochName))).To(Succeed()) }, 0},
		"file emptied":    {func(m machine, _ []byte) { m.write(epochName, "") }, 0},
		"file cut short":  {func(m machine, _ []byte) { m.write(epochName, "version: 1\n") }, 0},
		"file garbled":    {func(m machine, _ []byte) { m.write(epochName, "\x00\x00\x00") }, 0},
		"file too high":   {func(m machine, _ []byte) { m.write(epochName, "version: 1\nepoch: 9223372036854775807") }, 0},
		"backup restored": {func(m machine, backup []byte) { m.write(epochName, string(backup)) }, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			m, now := newMachine(t), time.Now().Add(day)
			last := m.start(now)
			backup, err := os.ReadFile(m.path(epochName))
			m.Expect(err).NotTo(HaveOccurred())
			for range 3 {
				last = m.start(now)
			}
			c.harm(m, backup)
			next := m.start(now.Add(c.later))
			m.Expect(next).To(And(BeNumerically(">", last), BeNumerically("<", last+100)))
			m.Expect(readEpoch(m.path(epochName))).To(Equal(next))
		})
	}
}

func TestNoEpochIsGuessed(t *testing.T) {
	m := newMachine(t)
	s := m.mustOpen()
	m.Expect(os.Remove(m.path(epochName))).To(Succeed())
	m.Expect(s.nextEpoch(time.Unix(5, 0))).Error().To(MatchError(ContainSubstring("set the clock")))

	m.write(epochName, "version: 2\ncount: 7\n")
	m.Expect(s.nextEpoch(time.Now())).Error().To(MatchError(ContainSubstring("newer release")))

	m.Expect(os.RemoveAll(m.config.StateDir)).To(Succeed())
	m.Expect(s.nextEpoch(time.Now())).Error().To(MatchError(ContainSubstring("cannot store the epoch")))
}
