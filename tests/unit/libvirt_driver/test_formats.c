/* What the driver reads from guests, hosts and images, and the XML that it writes. */
#include "datacenter/libvirt/domain.h"
#include "datacenter/libvirt/guest_command.h"
#include "datacenter/libvirt/hypervisor.h"

static void test_status(void)
{
    CommandStatus status;
    g_assert_true(command_status_parse("started 9", &status));
    g_assert_false(status.started);
    g_assert_true(command_status_parse("started 97 2.50\nexited 1", &status));
    g_assert_true(status.started && !status.exited);
    g_assert_true(command_status_parse("started 97 2.50\nexited 0 10.25\n", &status));
    g_assert_true(status.exited && !status.drained);
    g_assert_cmpint(status.launcher_pid, ==, 97);
    g_assert_cmpfloat(status.exited_uptime_s - status.started_uptime_s, ==, 7.75);
}

static void test_bad_status(void)
{
    static const char *const texts[] = {
        "exited 0 1.00\n",
        "started 1 nan\n",
        "started 1 1e99\n",
        "started 99999999999 1.00\n",
        "started 1 1.00\nexited 256 2.00\n",
        "started 1 1.00\nexited -1 2.00\n",
        "started 1 1.00\nexited 1 2.00\nexited 0 2.00\n",
        "\xff\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_assert_false(command_status_parse(texts[i], &(CommandStatus){0}));
    }
}

static GBytes *decode(const char *text, size_t limit)
{
    json_auto_t *reply = json_loads(text, 0, NULL);
    return guest_decode_read(reply, limit, NULL);
}

static void test_read_replies(void)
{
    const char *reply = "{\"count\": 3, \"buf-b64\": \"YQBj\"}";
    g_autoptr(GBytes) bytes = decode(reply, 3);
    g_assert_cmpmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), "a\0c", 3);
    g_assert_null(decode(reply, 2));
    g_assert_null(decode("{\"count\": 4, \"buf-b64\": \"YQBj\"}", 9));
    g_assert_null(decode("{\"count\": 3, \"buf-b64\": 3}", 9));
    g_assert_null(decode("[]", 9));
}

static bool chooses_kvm(const char *cpu, const char *domain_type)
{
    g_autofree char *xml =
        g_strdup_printf("<capabilities><host><cpu>%s</cpu></host><guest><arch name='x86_64'>"
                        "<domain type='%s'/></arch></guest></capabilities>",
                        cpu, domain_type);
    return !capabilities_kvm_obstacle(xml);
}

static void test_accelerator(void)
{
    g_assert_true(chooses_kvm("<model>EPYC</model><feature name='svm'/>", "kvm"));
    g_assert_false(chooses_kvm("<model>EPYC</model>", "qemu"));
    g_assert_false(chooses_kvm("<model>EPYC</model><feature name='hypervisor'/>", "kvm"));
    g_assert_false(chooses_kvm("", "kvm"));
    g_assert_false(chooses_kvm("<model>", "kvm"));
}

/* A release that derived other identities would not find the VMs that its predecessor left. */
static void test_identity(void)
{
    DomainIdentity identity = domain_identity("installation", 12, 3, 4);
    g_assert_cmpstr(identity.uuid, ==, "62bd920c-76f2-8b03-8bec-7eee42c061a0");
    g_assert_cmpstr(identity.name, ==, "sunward-12-3-4-62bd920c");
    g_assert_cmpstr(domain_identity("another", 12, 3, 4).name, !=, identity.name);
    g_assert_cmpstr(domain_identity("installation", 1, 23, 4).uuid, !=, identity.uuid);
}

static void test_domain_xml(void)
{
    DomainIdentity identity = domain_identity("installation", 1, 1, 0);
    BootFiles files = {.paths[BOOT_DISK] = "/pool/a'<&b"};
    g_autofree char *xml = domain_xml(&(DomainSpec){&identity, true, 3, 512, .files = &files});
    g_assert_true(xml_matches(xml, "/domain[@type='kvm'][vcpu=3][memory=512]"));
    g_assert_true(xml_matches(xml, "//disk/source[@file=\"/pool/a'<&b\"]"));
    g_assert_false(xml_matches(xml, "//interface | //kernel"));
}

static void test_missing_files(void)
{
    g_auto(BootFiles) files = {0};
    g_autoptr(GError) error = NULL;
    g_assert_false(boot_files_locate(&(Image){.name = "big", .qcow2 = "absent"}, &files, &error));
    g_assert_true(g_str_has_prefix(error->message, "images.big.qcow2: cannot read absent"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/status/lines", test_status);
    g_test_add_func("/status/bad", test_bad_status);
    g_test_add_func("/agent/read", test_read_replies);
    g_test_add_func("/host/accelerator", test_accelerator);
    g_test_add_func("/domain/identity", test_identity);
    g_test_add_func("/domain/xml", test_domain_xml);
    g_test_add_func("/image/missing", test_missing_files);
    return g_test_run();
}
