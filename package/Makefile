# For OpenWrt's SDK or buildroot: ln -s CHECKOUT/package SDK/package/lanwarden
# It installs the files that `make package` packs, by calling the same program.

include $(TOPDIR)/rules.mk

CHECKOUT:=$(realpath $(CURDIR)/..)

PKG_NAME:=lanwarden
PKG_VERSION:=$(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' $(CHECKOUT)/app/__init__.py)
PKG_RELEASE:=1
PKG_LICENSE:=MIT
PKG_FILE_DEPENDS:=$(addprefix $(CHECKOUT)/,app model web openwrt)

include $(INCLUDE_DIR)/package.mk

FIREWALL_DEPENDS:=+conntrack +kmod-nft-bridge +nftables-json

define Package/lanwarden
  SECTION:=net
  CATEGORY:=Network
  PKGARCH:=all
  TITLE:=Intrusion detector and blocker for home and IoT networks
  DEPENDS:=$(FIREWALL_DEPENDS) +python3 +python3-click +python3-dateutil +python3-flask +python3-numpy +python3-pluggy +python3-psutil
  USERID:=lanwarden:lanwarden
endef

define Package/lanwarden-agent
  SECTION:=net
  CATEGORY:=Network
  PKGARCH:=all
  TITLE:=Lets Lanwarden sensors block on this router
  DEPENDS:=$(FIREWALL_DEPENDS) +rpcd +uhttpd +uhttpd-mod-ubus
endef

define Package/lanwarden/conffiles
/etc/config/lanwarden
endef

Package/lanwarden/prerm = $(file <$(CHECKOUT)/package/lanwarden.prerm)
Package/lanwarden-agent/prerm = $(file <$(CHECKOUT)/package/lanwarden-agent.prerm)

# Arguments: a library's name, its version, and its wheel's hash.
define DownloadWheel
  define Download/$(1)
    FILE:=$(1)-$(2)-py3-none-any.whl
    URL:=https://files.pythonhosted.org/packages/py3/$(shell echo $(1) | cut -c 1)/$(1)
    HASH:=$(3)
  endef
  $$(eval $$(call Download,$(1)))
endef

field = $(word $(1),$(subst /, ,$(library)))
LIBRARIES:=$(shell sed 's|==|/|; s| --hash=sha256:|/|' $(CHECKOUT)/package/vendored.txt)
$(foreach library,$(LIBRARIES),$(eval $(call DownloadWheel,$(call field,1),$(call field,2),$(call field,3))))

define Build/Compile
endef

unpack = PYTHONPATH=$(CHECKOUT) python3 -B -m package --wheels $(DL_DIR) --unpacked $(1) $(2)

define Package/lanwarden/install
	$(call unpack,lanwarden,$(1))
endef

define Package/lanwarden-agent/install
	$(call unpack,lanwarden-agent,$(1))
endef

$(eval $(call BuildPackage,lanwarden))
$(eval $(call BuildPackage,lanwarden-agent))
