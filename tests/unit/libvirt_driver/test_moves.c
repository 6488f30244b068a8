/* What the driver concludes from a domain's XML, and from what a move's two hosts show. */
#include "datacenter/libvirt/whereabouts.h"

static xmlDoc *domain_with(const char *devices)
{
    return xml_take(g_strconcat("<domain><devices>", devices, "</devices></domain>", NULL));
}

static void test_obstacles(void)
{
    static const char *const cases[][2] = {
        {"<hostdev type='pci'/>", "*passed through*"},
        {"<interface type='hostdev'/>", "*passed through*"},
        {"<tpm><backend type='passthrough'/></tpm>", "*passed through*"},
        {"<serial type='dev'/>", "*passed through*"},
        {"<disk device='lun'/>", "*passed through*"},
        {"<filesystem/>", "*directory*"},
        {"<disk><mirror/></disk>", "*block job*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(xmlDoc) domain = domain_with(cases[i][0]);
        g_assert_true(g_pattern_match_simple(cases[i][1], description_obstacle(domain)));
    }
    g_autoptr(xmlDoc) plain =
        domain_with("<interface type='bridge'/><tpm><backend type='emulator'/></tpm>");
    g_assert_null(description_obstacle(plain));
}

static xmlDoc *domain_noted_by(const char *namespace)
{
    return xml_take(g_strdup_printf(
        "<domain><metadata><its:note xmlns:its='%s'/></metadata></domain>", namespace));
}

static void test_other_managers(void)
{
    g_autoptr(xmlDoc) instance = domain_noted_by("http://openstack.org/xmlns/libvirt/nova/1.1");
    g_assert_cmpstr(description_obstacle(instance), ==, "OpenStack manages it");
    g_autoptr(xmlDoc) installed = domain_noted_by("http://libosinfo.org/xmlns/libvirt/domain/1.0");
    g_assert_null(description_obstacle(installed));
}

static void test_disks(void)
{
    g_autoptr(xmlDoc) domain = domain_with(
        "<disk type='file'><driver type='qcow2'/><source file='/d/R&amp;D é.qcow2'/>"
        "<backingStore><source file='/d/base'/></backingStore><target dev='vda'/></disk>"
        "<disk type='file'><driver type='raw'/><source file='/d/cd.iso'/><readonly/></disk>"
        "<disk type='block'><driver type='raw'/><source dev='/dev/x'/><target dev='vdb'/></disk>"
        "<disk type='file'><driver type='raw'/><source file='/d/quorum'/><shareable/></disk>");
    g_autoptr(GArray) disks = description_disks(domain);
    Disk *disk = (Disk *)disks->data;
    g_assert_cmpuint(disks->len, ==, 3);
    g_assert_cmpstr(disk[0].path, ==, "/d/R&D é.qcow2");
    g_assert_cmpstr(disk[1].target, ==, "vdb");
    g_assert_true(!disk[1].path && !disk[2].path);

    g_array_set_size(disks, 1);
    disk[0].copy_to = g_strdup("/d/<R&D é>.qcow2");
    description_redirect_disks(domain, disks);
    g_autoptr(xmlDoc) sent = xml_take(xml_join(domain, "/domain"));
    g_autofree char *files = xml_join(sent, "//source/@file");
    g_assert_cmpstr(files, ==, "/d/<R&D é>.qcow2/d/cd.iso/d/quorum");
}

static Verdict judge(Presence source, Presence destination)
{
    return whereabouts_judge(
        &(Sighting){.presence = source, .note = &(MoveNote){.persistent = true}},
        &(Sighting){.presence = destination});
}

static void test_nothing_is_guessed(void)
{
    for (Presence other = PRESENCE_UNKNOWN; other <= PRESENCE_RUNNING; other++) {
        g_assert_cmpint(judge(PRESENCE_UNKNOWN, other), ==, VERDICT_OPEN);
        g_assert_cmpint(judge(other, PRESENCE_UNKNOWN), ==, VERDICT_OPEN);
        g_assert_cmpint(judge(PRESENCE_OUTGOING, other), ==, VERDICT_OPEN);
        /* Either verdict ends the other host's copy. */
        g_assert_cmpint(judge(PRESENCE_RUNNING, other), !=, VERDICT_ARRIVED);
        g_assert_cmpint(judge(other, PRESENCE_RUNNING), !=, VERDICT_STAYED);
        g_assert_cmpint(judge(other, PRESENCE_INCOMING), !=, VERDICT_ARRIVED);
    }
    g_assert_cmpint(judge(PRESENCE_STOPPED, PRESENCE_STOPPED), ==, VERDICT_OPEN);
    g_assert_cmpint(judge(PRESENCE_RUNNING, PRESENCE_PAUSED), ==, VERDICT_OPEN);
}

static void test_switch_over(void)
{
    g_assert_cmpint(judge(PRESENCE_FROZEN, PRESENCE_RUNNING), ==, VERDICT_ARRIVED);
    g_assert_cmpint(judge(PRESENCE_FROZEN, PRESENCE_ABSENT), ==, VERDICT_STAYED);
    g_assert_cmpint(judge(PRESENCE_FROZEN, PRESENCE_INCOMING), ==, VERDICT_OPEN);
    g_assert_cmpint(judge(PRESENCE_FROZEN, PRESENCE_STOPPED), ==, VERDICT_OPEN);
    g_assert_cmpint(judge(PRESENCE_RUNNING, PRESENCE_RUNNING), ==, VERDICT_TWICE);
    g_assert_cmpint(judge(PRESENCE_DEPARTED, PRESENCE_STOPPED), ==, VERDICT_ARRIVED);
    g_assert_cmpint(judge(PRESENCE_DEPARTED, PRESENCE_ABSENT), ==, VERDICT_VANISHED);

    Sighting never_paused = {.presence = PRESENCE_RUNNING, .never_paused = true};
    g_assert_cmpint(whereabouts_judge(&never_paused, &(Sighting){0}), ==, VERDICT_STAYED);
    Sighting transient = {.presence = PRESENCE_FROZEN, .note = &(MoveNote){0}};
    g_assert_cmpint(whereabouts_judge(&transient, &(Sighting){.presence = PRESENCE_ABSENT}), ==,
                    VERDICT_OPEN);
}

static void test_newer_writes(void)
{
    MoveNote note = {.persistent = true};
    Sighting resumed = {.presence = PRESENCE_RUNNING, .note = &note};
    for (Presence there = PRESENCE_UNKNOWN; there <= PRESENCE_RUNNING; there++) {
        bool ran =
            there == PRESENCE_STOPPED || there == PRESENCE_PAUSED || there == PRESENCE_RUNNING;
        Sighting copy = {.presence = there, .note = &note};
        g_assert_cmpint(whereabouts_may_have_run(&resumed, &copy), ==, ran);
    }
    note.persistent = false;
    g_assert_true(whereabouts_may_have_run(&resumed, &(Sighting){.presence = PRESENCE_ABSENT}));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/moves/obstacles", test_obstacles);
    g_test_add_func("/moves/other-managers", test_other_managers);
    g_test_add_func("/moves/disks", test_disks);
    g_test_add_func("/moves/nothing-is-guessed", test_nothing_is_guessed);
    g_test_add_func("/moves/switch-over", test_switch_over);
    g_test_add_func("/moves/newer-writes", test_newer_writes);
    return g_test_run();
}
